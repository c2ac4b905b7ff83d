#include "generated/prctl.h"
#include "decode/buffers.h"
#include "decode/constant_forms.h"
#include "decode/memory.h"

/* A name of which the kernel takes MOST bytes. It shows as cut unless its NUL is among them. */
void decode_bounded_name(struct decoder *d, remote_ptr address, uint64_t most)
{
	uint64_t limit = d->options->string_limit;
	uint8_t room[UINT8_MAX];
	size_t wanted = min_u64(min_u64(most, limit + 1), sizeof(room));
	struct bytes got = {room, fetch_some(d, address, room, wanted)};
	struct bytes name = before_nul(got);

	if (name.length < got.length)
		emit_string(d->out, name, 0);
	else if (got.length == wanted)
		emit_string(d->out, slice(name, 0, limit), STRING_CUT);
	else
		emit_unread(d->out, address);
}

void decode_sched_core_scope(struct decoder *d, uint64_t scope)
{
	emit_commented_constant(d, TABLE(d, sched_core_scope), scope);
}

static bool has_vector_flags(uint64_t value)
{
	return value > K_PR_SVE_VL_LEN_MASK;
}

static void emit_vector_length_parts(struct decoder *d, uint64_t value, uint64_t op)
{
	bool is_sve = op == K_PR_SVE_SET_VL || op == K_PR_SVE_GET_VL;

	emit_begin(d->out, GROUP_FLAGS);
	emit_constant_as(d, CONSTANTS_NAMED, is_sve ? TABLE(d, sve_flags) : TABLE(d, sme_flags),
			 value & ~(uint64_t)K_PR_SVE_VL_LEN_MASK);
	emit_hex(d->out, value & K_PR_SVE_VL_LEN_MASK);
	emit_end(d->out);
}

void decode_vector_length(struct decoder *d, uint64_t value, uint64_t op)
{
	if (!has_vector_flags(value)) {
		emit_hex(d->out, value);
		return;
	}
	emit_span(d->out, SPAN_PLAIN);
	if (emit_begin_symbolic(d->out, value, NUMBER_HEX)) {
		emit_vector_length_parts(d, value, op);
		emit_end_symbolic(d->out);
	}
	emit_span(d->out, SPAN_END);
}

static void emit_address_tagging_parts(struct decoder *d, uint64_t mode)
{
	uint64_t tags = mode & K_PR_MTE_TAG_MASK;
	uint64_t unknown =
		mode & ~(uint64_t)(K_PR_TAGGED_ADDR_ENABLE | K_PR_MTE_TCF_MASK | K_PR_MTE_TAG_MASK);

	emit_begin(d->out, GROUP_FLAGS);
	emit_symbol(d->out,
		    constant_name(TABLE(d, address_tagging), mode & K_PR_TAGGED_ADDR_ENABLE));
	emit_symbol(d->out, constant_name(TABLE(d, tag_check), mode & K_PR_MTE_TCF_MASK));
	if (tags) {
		emit_begin(d->out, GROUP_WORD);
		emit_hex(d->out, tags >> K_PR_MTE_TAG_SHIFT);
		emit_decoration(d->out, "<<PR_MTE_TAG_SHIFT");
		emit_end(d->out);
	}
	if (unknown)
		emit_hex(d->out, unknown);
	emit_end(d->out);
}

void decode_address_tagging(struct decoder *d, uint64_t mode)
{
	emit_span(d->out, SPAN_PLAIN);
	if (emit_begin_symbolic(d->out, mode, NUMBER_HEX)) {
		emit_address_tagging_parts(d, mode);
		emit_end_symbolic(d->out);
	}
	emit_span(d->out, SPAN_END);
}

static const struct constant_table *result_names(const struct decoder *d, uint32_t op)
{
	switch (op) {
	case K_PR_GET_DUMPABLE:
		return TABLE(d, dumpable);
	case K_PR_GET_SECUREBITS:
		return TABLE(d, secure_bits);
	case K_PR_MCE_KILL_GET:
		return TABLE(d, mce_policy);
	case K_PR_GET_FP_MODE:
		return TABLE(d, fp_mode);
	case K_PR_GET_SPECULATION_CTRL:
		return TABLE(d, speculation_state);
	case K_PR_PAC_GET_ENABLED_KEYS:
		return TABLE(d, pac_address_keys);
	case K_PR_GET_MDWE:
		return TABLE(d, mdwe_flags);
	case K_PR_RISCV_V_GET_CONTROL:
		return TABLE(d, riscv_vector_control);
	case K_PR_PPC_GET_DEXCR:
		return TABLE(d, dexcr_control);
	default:
		return NULL;
	}
}

void decode_prctl_result(struct decoder *d)
{
	uint32_t op = (uint32_t)d->call->args[0];
	const struct constant_table *names = result_names(d, op);

	if (names) {
		emit_result_names(d, "value", names);
		return;
	}
	if (emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	if (op == K_PR_GET_TAGGED_ADDR_CTRL) {
		emit_unlabeled_key(d->out, "value");
		emit_address_tagging_parts(d, (uint64_t)d->call->result);
	} else if (has_vector_flags((uint64_t)d->call->result)) {
		emit_unlabeled_key(d->out, "value");
		emit_vector_length_parts(d, (uint64_t)d->call->result, op);
	}
}

void decode_xfeature(struct decoder *d, uint64_t feature)
{
	emit_commented_constant(d, TABLE(d, xfeature), feature);
}

void decode_xfeature_mask(struct decoder *d, uint64_t mask)
{
	emit_commented_constant(d, TABLE(d, xfeature_mask), mask);
}

void decode_xfeature_result(struct decoder *d)
{
	emit_result_names(d, "features", TABLE(d, xfeature_mask));
}
