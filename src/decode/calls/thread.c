/* Segment descriptors and restartable sequences. */
#include "generated/thread.h"
#include "abi/names.h"
#include "decode/memory.h"

/* -1 asks the kernel to choose. */
void decode_segment_number(struct decoder *d, uint64_t number)
{
	if (number == UINT32_MAX)
		emit_signed(d->out, -1);
	else
		emit_unsigned(d->out, number);
}

/* Eight columns wide, of which 0x takes two unless the value is zero. */
void decode_segment_word(struct decoder *d, uint64_t value)
{
	if (value)
		emit_padded(d->out, value, NUMBER_HEX, 6);
	else
		emit_padded(d->out, value, NUMBER_UNSIGNED, 8);
}

void decode_chosen_segment(struct decoder *d)
{
	struct fetched segment;

	if (!fetch_bytes(d, d->call->args[0], SIZE(d, user_desc), &segment))
		return;
	emit_unlabeled_key(d->out, "entry_number");
	emit_begin(d->out, GROUP_PHRASE);
	emit_decoration(d->out, ARGUMENT_NAME "entry_number" BETWEEN("="));
	emit_unsigned(d->out, FIELD(d, segment.bytes, user_desc, entry_number));
	emit_end(d->out);
}

void decode_segment_settings(struct decoder *d, struct bytes segment)
{
	decode_fields(d, TYPE(d, segment_settings), segment);
}

/* The program gives the first field, and the kernel fills in the others. */
bool decode_queried_segment(struct decoder *d)
{
	remote_ptr address = d->call->args[0];
	struct fetched segment;

	if (!d->exiting) {
		emit_key(d->out, "u_info");
		if (!fetch_or_emit_address(d, address, sizeof(uint32_t), &segment))
			return true;
		emit_begin(d->out, GROUP_STRUCT);
		emit_key(d->out, "entry_number");
		decode_segment_number(d, FIELD(d, segment.bytes, user_desc, entry_number));
		return false;
	}
	if (call_succeeded(d) && fetch_bytes(d, address, SIZE(d, user_desc), &segment))
		decode_segment_settings(d, segment.bytes);
	else
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
	return true;
}

/* The kernel returns modify_ldt's errors in 32 bits, so they look like large results. */
void decode_ldt_result(struct decoder *d, uint64_t result)
{
	uint32_t error = -(uint32_t)result;

	emit_begin_spelled(d->out, result, NUMBER_UNSIGNED);
	emit_unsigned(d->out, result);
	if (errno_name(error)) {
		emit_decoration(d->out, " ");
		emit_symbol(d->out, errno_name(error));
		emit_decoration(d->out, " (");
		emit_decoration(d->out, errno_message(error));
		emit_decoration(d->out, ")");
	}
	emit_end(d->out);
}

void decode_rseq_cpu(struct decoder *d, uint64_t cpu)
{
	if (constant_name(TABLE(d, rseq_cpu_state), (uint32_t)cpu))
		emit_constant(d->out, TABLE(d, rseq_cpu_state), cpu);
	else
		emit_unsigned(d->out, (uint32_t)cpu);
}

void decode_critical_section(struct decoder *d, remote_ptr address)
{
	struct fetched section;

	if (!fetch_or_emit_address(d, address, SIZE(d, rseq_cs), &section))
		return;
	decode_in_place(d, TYPE(d, rseq_cs), section.bytes);
	emit_begin(d->out, GROUP_NOTE);
	emit_hex(d->out, address);
	emit_end(d->out);
}
