/* The arguments of perf and epoll ioctls that descriptions cannot express. */
#include "generated/ioctl_events.h"

#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "generated/perf.h"

#define MICROSECONDS_PER_SECOND 1000000

void decode_busy_poll_time(struct decoder *d, uint64_t microseconds)
{
	emit_unsigned(d->out, microseconds);
	if (!microseconds || emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	emit_begin(d->out, GROUP_HINT);
	emit_unsigned(d->out, microseconds / MICROSECONDS_PER_SECOND);
	emit_decoration(d->out, ".");
	emit_padded(d->out, microseconds % MICROSECONDS_PER_SECOND, NUMBER_UNSIGNED, 6);
	emit_decoration(d->out, " s");
	emit_end(d->out);
}

/* Unlike that of perf_event_open, it is shown on entry. */
void decode_modified_perf_attr(struct decoder *d, remote_ptr address)
{
	struct fetched attr;

	if (!fetch_or_emit_address(d, address, K_PERF_ATTR_SIZE_VER0, &attr))
		return;

	uint64_t size = FIELD(d, attr.bytes, perf_event_attr, size);
	uint64_t known = min_u64(size, SIZE(d, perf_event_attr));
	if (size && size < K_PERF_ATTR_SIZE_VER0) {
		emit_unread(d->out, address);
		return;
	}
	/* Without -v, the first version is enough. */
	if (size && !d->options->abbreviate && !fetch_or_emit_address(d, address, known, &attr))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, perf_event_attr), attr.bytes);
	if (!d->options->abbreviate && size > known)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

static void emit_program_ids(struct decoder *d, uint64_t count)
{
	remote_ptr address = ioctl_argument(d) + SIZE(d, perf_event_query_bpf);

	emit_key(d->out, "prog_cnt");
	emit_unsigned(d->out, count);
	emit_key(d->out, "ids");
	decode_elements_at(d, TYPE(d, perf_program_id), address, count);
}

bool decode_perf_program_query(struct decoder *d)
{
	struct fetched query;

	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "argp", OFFSET(d, perf_event_query_bpf, prog_cnt),
					&query))
			return true;
		decode_fields(d, TYPE(d, perf_event_query_bpf), query.bytes);
		emit_mark(d->out, MARK_SEPARATED);
		return false;
	}
	if (refetch_ioctl_struct(d, SIZE(d, perf_event_query_bpf), &query))
		emit_program_ids(d, FIELD(d, query.bytes, perf_event_query_bpf, prog_cnt));
	else
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
	return true;
}
