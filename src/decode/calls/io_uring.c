/* The arguments of io_uring's calls that change, or that depend on another argument. */
#include "generated/io_uring.h"

#include "decode/arrays.h"
#include "decode/padded.h"
#include "decode/values.h"

/* Leaves the emitter room for the groups around the list and inside its last query. */
#define MOST_QUERIES_SHOWN (GROUP_DEPTH_LIMIT - 14)

/* One struct, which stays open while the kernel fills in the rest. */
bool decode_io_uring_params(struct decoder *d)
{
	remote_ptr address = d->call->args[1];
	struct fetched params;

	if (!d->exiting) {
		emit_key(d->out, "params");
		if (!fetch_or_emit_address(d, address, SIZE(d, io_uring_params), &params))
			return true;
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, io_uring_requested_params), params.bytes);
		return false;
	}

	if (call_succeeded(d)) {
		if (fetch_bytes(d, address, SIZE(d, io_uring_params), &params))
			decode_fields(d, TYPE(d, io_uring_params), params.bytes);
		else
			emit_mark(d->out, MARK_UNREADABLE);
	}
	emit_end(d->out);
	return true;
}

static remote_ptr register_argument(const struct decoder *d)
{
	return d->call->args[2];
}

static uint32_t register_count(const struct decoder *d)
{
	return (uint32_t)d->call->args[3];
}

void decode_io_uring_updated_fd(struct decoder *d, uint64_t fd)
{
	if ((int32_t)fd == K_IORING_REGISTER_FILES_SKIP)
		emit_named(d->out, fd, NUMBER_SIGNED, "IORING_REGISTER_FILES_SKIP");
	else
		decode_fd(d, fd);
}

void decode_io_uring_updated_fds(struct decoder *d, remote_ptr address)
{
	struct array array;

	array_at(d, &array, address, register_count(d), SIZE(d, updated_fd));
	while (array_next(d, &array))
		decode_in_place(d, TYPE(d, updated_fd), array.element.bytes);
}

/* The operand of an unknown restriction has no name of its own. */
void decode_io_uring_restriction_op(struct decoder *d, uint64_t opcode, uint64_t operand)
{
	emit_constant(d->out, TABLE(d, io_uring_restriction_op), opcode);
	if (constant_name(TABLE(d, io_uring_restriction_op), opcode))
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, "op: ");
	emit_hex(d->out, operand);
	emit_end(d->out);
}

static size_t probe_size(const struct decoder *d, size_t op_count)
{
	return SIZE(d, io_uring_probe) + op_count * SIZE(d, io_uring_probe_op);
}

static bool fetch_probe(struct decoder *d, struct fetched *probe)
{
	return register_count(d) <= K_IORING_MOST_PROBED_OPS &&
	       fetch_padded(d, register_argument(d), probe_size(d, register_count(d)),
			    probe_size(d, K_IORING_MOST_PROBED_OPS), probe);
}

/* Those of the COUNT operations that the program left no room for show as "...". */
static void emit_probe(struct decoder *d, struct bytes probe, size_t count)
{
	size_t op_size = SIZE(d, io_uring_probe_op);
	struct array array;

	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, io_uring_probe), probe);
	emit_key(d->out, "ops");
	array_in(d, &array, slice(probe, SIZE(d, io_uring_probe), count * op_size), op_size);
	array.limit = min_u64(array.limit, register_count(d));
	while (array_next(d, &array))
		decode_in_place(d, TYPE(d, io_uring_probe_op), array.element.bytes);
	emit_end(d->out);
}

/* The kernel wants it zeroed, so it is shown on entry only if it is not. */
bool decode_io_uring_probe(struct decoder *d)
{
	uint64_t *was_shown = &d->saved[0];
	struct fetched probe;

	if (!d->exiting) {
		bool is_readable = fetch_probe(d, &probe);

		if (is_readable && is_all_zero(probe.bytes)) {
			emit_mark(d->out, MARK_SEPARATED);
			return false;
		}
		emit_key(d->out, "arg");
		if (is_readable)
			emit_probe(d, probe.bytes, register_count(d));
		else
			emit_unread(d->out, register_argument(d));
		*was_shown = true;
		return !is_readable;
	}

	if (!*was_shown)
		emit_key(d->out, "arg");
	else if (call_succeeded(d))
		emit_mark(d->out, MARK_CHANGED);
	else
		return true;
	if (call_succeeded(d) && fetch_probe(d, &probe))
		emit_probe(d, probe.bytes, FIELD(d, probe.bytes, io_uring_probe, ops_len));
	else
		emit_unread(d->out, register_argument(d));
	return true;
}

/* False if there are none. */
static bool emit_worker_limits(struct decoder *d)
{
	struct array array;

	array_at(d, &array, register_argument(d), register_count(d), sizeof(uint32_t));
	while (array_next(d, &array)) {
		emit_named_element(d, TABLE(d, io_worker_type), array.taken - 1,
				   storage_load(sizeof(uint32_t), array.element.bytes, 0),
				   NUMBER_UNSIGNED);
	}
	return array_was_read(&array);
}

bool decode_io_uring_max_workers(struct decoder *d)
{
	uint64_t *has_fault = &d->saved[0];
	struct fetched shown;

	if (!d->exiting) {
		emit_key(d->out, "arg");
		*has_fault = !emit_worker_limits(d);
		if (!*has_fault)
			emit_mark(d->out, MARK_CHANGED);
		return *has_fault && !d->options->is_for_recording;
	}
	/* A recording reads as -v does, and must hold what a replay without it shows again. */
	if (*has_fault) {
		fetch_some(d, register_argument(d), shown.room,
			   min_u64(sizeof shown.room, register_count(d) * sizeof(uint32_t)));
		return true;
	}
	if (call_succeeded(d))
		emit_worker_limits(d);
	else
		emit_unread(d->out, register_argument(d));
	return true;
}

/* Text has query_data twice, as an address and as what is there; JSON calls the second "contents".
 */
static void emit_query_data(struct decoder *d, struct bytes header)
{
	if (!FIELD(d, header, io_uring_query_hdr, query_data) ||
	    !FIELD(d, header, io_uring_query_hdr, size))
		return;
	emit_unlabeled_key(d->out, "contents");
	emit_begin(d->out, GROUP_PHRASE);
	emit_decoration(d->out, ARGUMENT_NAME "query_data" BETWEEN("="));
	decode_fields(d, TYPE(d, io_uring_query_data), header);
	emit_end(d->out);
}

/* Each query is shown inside the one before it. The list may be a ring. */
void decode_io_uring_queries(struct decoder *d, remote_ptr address)
{
	struct fetched header;
	uint64_t most = MOST_QUERIES_SHOWN;
	unsigned depth = 0;

	if (d->options->abbreviate)
		most = min_u64(most, d->options->string_limit);
	while (depth < most && fetch_bytes(d, address, SIZE(d, io_uring_query_hdr), &header)) {
		depth++;
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, io_uring_query_hdr), header.bytes);
		emit_query_data(d, header.bytes);
		emit_key(d->out, "next_entry");
		address = FIELD(d, header.bytes, io_uring_query_hdr, _next_entry);
	}
	emit_unread(d->out, address);
	if (depth == most && fetch_bytes(d, address, SIZE(d, io_uring_query_hdr), &header)) {
		emit_begin(d->out, GROUP_HINT);
		emit_decoration(d->out, "...");
		emit_end(d->out);
	}
	for (; depth; depth--)
		emit_end(d->out);
}
