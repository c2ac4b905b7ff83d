#include "report/overview/addresses.h"

#include "abi/names.h"
#include "base/memory.h"
#include "report/gaps.h"

#define SHOWN_ADDRESSES 5

struct address {
	struct named_record named;
	bool is_datagram;
	uint64_t connections, errors, bytes_read, bytes_written;
	int last_error;
};

void addresses_note(struct name_table tables[2], const struct connection_news *news)
{
	const char *name = news->served ? news->served : news->remote;
	struct address *address =
		name && !strstr(name, "/nscd/")
			? name_table_get(&tables[news->served != NULL], name, sizeof *address)
			: NULL;

	if (!address)
		return;
	address->is_datagram = news->is_datagram && (address->is_datagram || !address->connections);
	address->connections += news->is_new;
	address->errors += news->error != 0;
	address->last_error = news->error ? news->error : address->last_error;
	address->bytes_read += news->bytes_read;
	address->bytes_written += news->bytes_written;
}

static int by_errors_then_bytes(const void *left, const void *right)
{
	const struct address *a = *(struct address *const *)left,
			     *b = *(struct address *const *)right;
	uint64_t a_bytes = a->bytes_read + a->bytes_written,
		 b_bytes = b->bytes_read + b->bytes_written;

	if (!a->errors != !b->errors)
		return a->errors ? -1 : 1;
	return a_bytes != b_bytes ? (a_bytes < b_bytes) - (a_bytes > b_bytes)
				  : compare_records_by_age(left, right);
}

static void write_address(struct fields out, const struct address *address, bool is_served)
{
	fields_begin_line(out, "overview_address");
	field_choice(out, "role", is_served ? "served" : "remote", "  ");
	field_text(out, "address", "", address->named.name);
	field_flag(out, "datagrams", " (datagrams)", address->is_datagram);
	field_number(out, "connections", ": ", address->connections);
	fields_words(out, address->connections == 1 ? " connection" : " connections");
	field_number(out, "errors", address->errors ? ", " : JSON_ONLY, address->errors);
	if (address->errors)
		field_text(out, "errno", address->errors == 1 ? " error: " : " errors, the last: ",
			   errno_name((uint64_t)address->last_error));
	field_number(out, "bytes_written", "; sent ", address->bytes_written);
	field_number(out, "bytes_read", " bytes, received ", address->bytes_read);
	fields_end_line(out);
}

void addresses_write(struct fields out, const struct name_table tables[2], bool is_full)
{
	for (int is_served = 0; is_served < 2; is_served++) {
		AUTO_FREE void **sorted = name_table_sort(&tables[is_served], by_errors_then_bytes);
		size_t count = tables[is_served].records.count;

		if (count)
			fields_words(out, "\nAddresses %s:\n",
				     is_served ? "served" : "connected to");
		for (size_t i = 0; i < count && (is_full || i < SHOWN_ADDRESSES); i++)
			write_address(out, sorted[i], is_served);
		if (count > SHOWN_ADDRESSES && !is_full)
			fields_words(out, "  and %zu more, which -v shows\n",
				     count - SHOWN_ADDRESSES);
	}
	gaps_write_left_out(out, "calls to further addresses",
			    tables[0].refusals + tables[1].refusals);
}
