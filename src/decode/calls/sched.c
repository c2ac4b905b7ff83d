#include "generated/sched.h"
#include "decode/constant_forms.h"
#include "decode/memory.h"

#include <errno.h>

void decode_cpu_set(struct decoder *d, remote_ptr address, uint64_t size, uint64_t most)
{
	struct fetched mask;

	if (!fetch_or_emit_address(d, address, min_u64(size, most), &mask))
		return;
	emit_begin(d->out, GROUP_SET);
	for (size_t cpu = 0; cpu < 8 * mask.bytes.length; cpu++)
		if (mask.bytes.data[cpu / 8] >> cpu % 8 & 1)
			emit_unsigned(d->out, cpu);
	if (size > most)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

static bool resets_on_fork(uint64_t policy)
{
	return policy <= INT32_MAX && (policy & K_SCHED_RESET_ON_FORK);
}

static void emit_policy_names(struct decoder *d, uint64_t policy)
{
	uint64_t plain = policy & ~(uint64_t)K_SCHED_RESET_ON_FORK;
	const char *name = constant_name(TABLE(d, sched_policy), plain);

	emit_begin(d->out, GROUP_FLAGS);
	emit_symbol(d->out, "SCHED_RESET_ON_FORK");
	if (name)
		emit_symbol(d->out, name);
	else
		emit_hex(d->out, plain);
	emit_end(d->out);
}

void decode_flagged_sched_policy(struct decoder *d, uint64_t policy)
{
	if (!resets_on_fork(policy)) {
		emit_constant(d->out, TABLE(d, sched_policy), policy);
	} else if (emit_begin_symbolic(d->out, policy, NUMBER_HEX)) {
		emit_policy_names(d, policy);
		emit_end_symbolic(d->out);
	}
}

void decode_sched_policy_result(struct decoder *d)
{
	uint64_t policy = (uint64_t)d->call->result;

	if (resets_on_fork(policy)) {
		emit_unlabeled_key(d->out, "policy");
		emit_policy_names(d, policy);
	} else {
		emit_result_names(d, "policy", TABLE(d, sched_policy));
	}
}

/* The fields of the newest version that fits in SIZE; below the first version, only the size. */
static void emit_sched_attr_fields(struct decoder *d, const struct type *type, struct bytes attr,
				   uint64_t size)
{
	if (size < K_SCHED_ATTR_SIZE_VER0)
		attr = slice(attr, 0, OFFSET(d, sched_attr, sched_policy));
	else if (size < SIZE(d, sched_attr))
		attr = slice(attr, 0, K_SCHED_ATTR_SIZE_VER0);
	decode_fields(d, type, attr);
}

void decode_sched_attr(struct decoder *d, remote_ptr address, uint64_t room)
{
	struct fetched attr;

	if (room < OFFSET(d, sched_attr, sched_policy)) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address, min_u64(room, SIZE(d, sched_attr)), &attr))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	emit_sched_attr_fields(d, TYPE(d, sched_attr), attr.bytes,
			       FIELD(d, attr.bytes, sched_attr, size));
	emit_end(d->out);
}

static void emit_requested_attr(struct decoder *d, remote_ptr address)
{
	struct fetched attr;

	if (!fetch_or_emit_address(d, address, sizeof(uint32_t), &attr))
		return;

	uint64_t size = FIELD(d, attr.bytes, sched_attr, size);
	if (!size)
		size = K_SCHED_ATTR_SIZE_VER0;
	if (size >= K_SCHED_ATTR_SIZE_VER0 &&
	    !fetch_or_emit_address(d, address, min_u64(size, SIZE(d, sched_attr)), &attr))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	emit_sched_attr_fields(d, TYPE(d, sched_attr_request), attr.bytes, size);
	if (size > SIZE(d, sched_attr))
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

/* When the kernel refuses a size, it writes back the one that it knows. */
bool decode_sched_attr_request(struct decoder *d)
{
	remote_ptr address = d->call->args[1];
	struct fetched size;

	if (!d->exiting) {
		emit_key(d->out, "attr");
		emit_requested_attr(d, address);
		return false;
	}
	if (d->call->error == E2BIG && fetch_bytes(d, address, sizeof(uint32_t), &size)) {
		emit_mark(d->out, MARK_CHANGED);
		decode_in_place(d, TYPE(d, sched_attr), size.bytes);
	}
	return true;
}

static void emit_priority_macro(struct decoder *d, uint32_t priority, enum constant_style style)
{
	unsigned depth = d->out->symbolic_depth;

	emit_span(d->out, SPAN_PLAIN);
	emit_begin_labeled(d->out, GROUP_MACRO, "IOPRIO_PRIO_VALUE");
	emit_key(d->out, "class");
	/* -X verbose reaches the class even inside the comment that it makes of the macro. */
	d->out->symbolic_depth = 0;
	emit_constant_as(d, style, TABLE(d, ioprio_class), priority >> K_IOPRIO_CLASS_SHIFT);
	d->out->symbolic_depth = depth;
	emit_key(d->out, "data");
	emit_unsigned(d->out, priority & ((1U << K_IOPRIO_CLASS_SHIFT) - 1));
	emit_end(d->out);
	emit_span(d->out, SPAN_END);
}

static void emit_io_priority(struct decoder *d, uint64_t priority, enum number_style raw_style)
{
	enum constant_style style = emit_constant_style(d->out);

	if (!emit_begin_symbolic(d->out, priority, raw_style))
		return;
	emit_priority_macro(d, (uint32_t)priority, style);
	emit_end_symbolic(d->out);
}

void decode_io_priority(struct decoder *d, uint64_t priority)
{
	emit_io_priority(d, priority, NUMBER_SIGNED);
}

void decode_hex_io_priority(struct decoder *d, uint64_t priority)
{
	emit_io_priority(d, priority, NUMBER_HEX);
}

void decode_io_priority_result(struct decoder *d)
{
	enum constant_style style = emit_constant_style(d->out);

	if (style == CONSTANTS_RAW)
		return;
	emit_unlabeled_key(d->out, "ioprio");
	emit_priority_macro(d, (uint32_t)d->call->result, style);
}

/* Some kernels for aarch64 have looked at all 64 bits of this, and refused the call. */
void decode_refused_size(struct decoder *d, uint64_t size)
{
	emit_begin(d->out, GROUP_WORD);
	if (d->call->error && size >> 32) {
		emit_hex(d->out, size >> 32);
		emit_decoration(d->out, "<<32|");
	}
	emit_unsigned(d->out, (uint32_t)size);
	emit_end(d->out);
}
