#include "report/trace/hex_dump.h"

#include <inttypes.h>

#define ROW_SIZE 16
/* strace shows nothing of a piece that it cannot read whole. */
#define PIECE_SIZE 65536
/* The kernel moves no more than this in one call, whatever length it is given. */
#define TRANSFER_LIMIT (UINT64_C(1) << 31)

struct dumper {
	struct transfer_visitor visitor;
	const struct trace_format *format;
	struct source *source;
	pid_t tid;
	struct output *output;
};

static struct dumper *dumper_of(struct transfer_visitor *visitor)
{
	return CONTAINER_OF(visitor, struct dumper, visitor);
}

static void add_row(struct buffer *text, uint64_t offset, unsigned width, struct bytes row)
{
	buffer_add_text(text, " | ");
	buffer_add_digits(text, offset, 16, width, '0');
	for (size_t i = 0; i < ROW_SIZE; i++) {
		buffer_add_text(text, i % 8 ? " " : "  ");
		if (i < row.length)
			buffer_add_digits(text, row.data[i], 16, 2, '0');
		else
			buffer_add_text(text, "  ");
	}
	buffer_add_text(text, "  ");
	for (size_t i = 0; i < row.length; i++)
		buffer_add_char(
			text, (char)(row.data[i] >= ' ' && row.data[i] <= '~' ? row.data[i] : '.'));
	buffer_add_repeated(text, ' ', ROW_SIZE - row.length);
	buffer_add_text(text, " |\n");
}

static void dump_buffer(struct transfer_visitor *visitor, int64_t index, remote_ptr address,
			uint64_t length)
{
	struct dumper *dumper = dumper_of(visitor);
	struct buffer *text = &dumper->output->pending;
	uint8_t piece[PIECE_SIZE];
	unsigned width = 5;

	if (index >= 0)
		buffer_printf(text, " * %" PRIu64 " bytes in buffer %" PRId64 "\n", length, index);
	while (length && width < 16 && (length - 1) >> 4 * width)
		width++;
	for (uint64_t done = 0; done < min_u64(length, TRANSFER_LIMIT); done += sizeof piece) {
		size_t wanted = min_u64(length - done, sizeof piece);
		uint64_t misses = dumper->source->misses;
		size_t got = address && length < UINT64_MAX - ROW_SIZE
				     ? dumper->source->read(dumper->source, address + done, piece,
							    wanted)
				     : 0;
		bool is_captured = dumper->source->misses == misses;

		for (size_t at = 0; at < got && (got == wanted || !is_captured); at += ROW_SIZE)
			add_row(text, done + at, width,
				(struct bytes){piece + at, min_u64(got - at, ROW_SIZE)});
		if (!is_captured)
			buffer_printf(text, " | <%" PRIu64 " bytes not captured>\n",
				      length - done - got);
		else if (got < wanted && done)
			buffer_printf(text,
				      " | <Cannot fetch %zu byte%s from pid %d @%#" PRIx64 ">\n",
				      wanted, wanted == 1 ? "" : "s", dumper->tid, address + done);
		if (got < wanted)
			return;
		output_commit(dumper->output);
	}
}

static void dump_message(struct transfer_visitor *visitor, uint64_t index, uint64_t buffer_count)
{
	buffer_printf(&dumper_of(visitor)->output->pending,
		      " = %" PRIu64 " buffers in vector %" PRIu64 "\n", buffer_count, index);
}

static bool wants_dump(struct transfer_visitor *visitor, int fd, bool is_write)
{
	const struct trace_format *format = dumper_of(visitor)->format;

	return number_set_has(is_write ? &format->dumped_writes : &format->dumped_reads,
			      (uint32_t)fd);
}

void hex_dump_transfer(const struct trace_format *format, struct decoder *decoder,
		       const struct event *exit, struct output *output)
{
	struct dumper dumper = {
		{wants_dump, dump_message, dump_buffer}, format, exit->source, exit->tid, output};

	if (!number_set_is_empty(&format->dumped_reads) ||
	    !number_set_is_empty(&format->dumped_writes))
		decode_transfer(decoder, exit, &dumper.visitor);
}
