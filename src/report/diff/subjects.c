#include "report/diff/subjects.h"

#include "model/call_files.h"
#include "report/diff/names.h"

#include <fcntl.h>

/* Enough for the messages of a sendmmsg; the data is of no interest. */
static const struct decode_options address_options = {.string_limit = 16, .abbreviate = true};

static struct run_facts *run_of(const struct subjects *subjects)
{
	return &subjects->ledger->runs[subjects->side];
}

static void end_name(struct buffer *names, size_t start)
{
	name_drop_numbers(names, start);
	buffer_add_char(names, '\0');
}

static bool take_descriptor(struct operand_visitor *visitor, int fd)
{
	struct subjects *subjects = CONTAINER_OF(visitor, struct subjects, operands);
	struct bytes path;

	if (subjects->fd >= 0)
		return false;
	subjects->fd = fd;
	if (descriptor_path(subjects->source, fd, &path)) {
		buffer_add(&subjects->descriptor, path.data, path.length);
		name_drop_numbers(&subjects->descriptor, 0);
	}
	return false;
}

/* A name in the working directory stays as it is: the runs may have been made in two of them. */
static bool take_file(struct operand_visitor *visitor, int directory, struct bytes name)
{
	struct subjects *subjects = CONTAINER_OF(visitor, struct subjects, operands);
	struct buffer *files = &subjects->files;
	size_t start = files->length;
	struct bytes base;

	if (*name.data != '/' && directory >= 0 &&
	    descriptor_path(subjects->source, directory, &base)) {
		bytes_remove_suffix(&base, "/");
		buffer_add(files, base.data, base.length);
		buffer_add_char(files, '/');
	}
	buffer_add(files, name.data, name.length);
	end_name(files, start);
	return false;
}

/* A port that the run learns from the kernel before it names it is the kernel's choice. */
static void take_endpoint(struct endpoint_listener *listener, const char *host, int port)
{
	struct subjects *subjects = CONTAINER_OF(listener, struct subjects, listener);
	struct run_facts *run = run_of(subjects);
	struct buffer *addresses = &subjects->addresses;
	size_t start = addresses->length;

	if (subjects->is_given_addresses) {
		if (port > 0 && !map_get(&run->named_ports, (uint64_t)port))
			ledger_note(subjects->ledger, &run->given_ports, (uint64_t)port);
		return;
	}
	buffer_add_text(addresses, host);
	if (port > 0 && map_get(&run->given_ports, (uint64_t)port)) {
		buffer_add_text(addresses, ":*");
	} else if (port >= 0) {
		buffer_printf(addresses, ":%d", port);
		ledger_note(subjects->ledger, &run->named_ports, (uint64_t)port);
	}
	end_name(addresses, start);
}

void subjects_init(struct subjects *subjects, struct ledger *ledger, enum side side)
{
	*subjects = (struct subjects){
		.ledger = ledger,
		.side = side,
		.operands = {.descriptor = take_descriptor, .name = take_file},
		.listener = {take_endpoint},
		.address_decoder = decoder_new(endpoint_emitter_new(&subjects->listener)),
	};
}

void subjects_release(struct subjects *subjects)
{
	decoder_free(subjects->address_decoder);
	buffer_release(&subjects->files);
	buffer_release(&subjects->addresses);
	buffer_release(&subjects->descriptor);
}

static bool has_addresses(const struct call *call)
{
	return call_has(call, CALL_GIVES_ADDRESS) || call_has(call, CALL_NAMES_ADDRESS);
}

void subjects_enter(struct subjects *subjects, const struct event *entry)
{
	subjects->files.length = subjects->addresses.length = subjects->descriptor.length = 0;
	subjects->fd = -1;
	subjects->is_given_addresses = call_has(entry->call, CALL_GIVES_ADDRESS);
	subjects->source = entry->source;
	/* Which descriptors are polled is a matter of timing. */
	if (!call_has(entry->call, CALL_POLLS))
		decode_operands(entry, &subjects->operands);
	if (has_addresses(entry->call))
		decode_entry(subjects->address_decoder, entry, &address_options);
}

static void note_creation(struct subjects *subjects, const struct call *call)
{
	uint64_t flags = call_takes(call, ARG_OPEN_FLAGS) ? call_argument(call, ARG_OPEN_FLAGS)
							  : O_CREAT | O_EXCL;

	if (subjects->files.length && flags & O_CREAT)
		name_note_creation(
			subjects->ledger, subjects->side, subjects->files.data,
			(struct creation){.is_exclusive = flags & O_EXCL,
					  .is_private = !(call_argument(call, ARG_MODE) & 077)});
}

void subjects_leave(struct subjects *subjects, const struct event *exit)
{
	const struct call *call = exit->call;

	if (has_addresses(call))
		decode_exit(subjects->address_decoder, exit);
	if (call->state != CALL_RETURNED || call->error)
		return;
	if (call_takes(call, ARG_MODE))
		note_creation(subjects, call);
	if ((call_has(call, CALL_FORKS) || call_has(call, CALL_GIVES_PID)) && call->result > 0)
		ledger_note(subjects->ledger, &run_of(subjects)->pids, (uint64_t)call->result);
}
