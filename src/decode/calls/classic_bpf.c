/* Classic BPF programs, spelled with the macros that build them. */
#include "generated/classic_bpf.h"

#include "decode/arrays.h"

#define CLASS_MASK 0x07
#define MODE_MASK 0xe0

typedef void operand_decoder(struct decoder *d, uint64_t code, uint64_t k);

static void decode_socket_operand(struct decoder *d, uint64_t code, uint64_t k)
{
	if ((code & (CLASS_MASK | MODE_MASK)) != (K_BPF_LD | K_BPF_ABS) || k < K_SKF_LL_OFF) {
		emit_hex(d->out, k);
		return;
	}

	uint64_t area = k >= K_SKF_NET_OFF ? K_SKF_NET_OFF : K_SKF_LL_OFF;
	if (k >= K_SKF_AD_OFF)
		area = K_SKF_AD_OFF;
	emit_begin_spelled(d->out, k, NUMBER_HEX);
	emit_constant(d->out, TABLE(d, cbpf_area), area);
	emit_decoration(d->out, "+");
	if (area == K_SKF_AD_OFF)
		emit_constant(d->out, TABLE(d, cbpf_ancillary), k - area);
	else
		emit_unsigned(d->out, k - area);
	emit_end(d->out);
}

static void decode_seccomp_operand(struct decoder *d, uint64_t code, uint64_t k)
{
	if ((code & CLASS_MASK) == K_BPF_RET)
		emit_constant(d->out, TABLE(d, seccomp_verdict), k);
	else
		emit_hex(d->out, k);
}

static bool has_stray_bits(uint64_t code)
{
	switch (code & CLASS_MASK) {
	case K_BPF_ST:
	case K_BPF_STX:
		return code > CLASS_MASK;
	case K_BPF_RET:
		return code > (CLASS_MASK | K_BPF_A | K_BPF_X);
	default:
		return (code & CLASS_MASK) == K_BPF_MISC && code > UINT8_MAX;
	}
}

static void decode_code(struct decoder *d, struct bytes instruction)
{
	decode_fields(d, TYPE(d, cbpf_code), instruction);
	/* strace keeps this one comment under -X raw. */
	if (emit_constant_style(d->out) == CONSTANTS_RAW &&
	    has_stray_bits(FIELD(d, instruction, sock_filter, code))) {
		emit_begin(d->out, GROUP_HINT);
		emit_decoration(d->out, "BPF_???");
		emit_end(d->out);
	}
}

static void decode_instruction(struct decoder *d, struct bytes bytes, operand_decoder *operand)
{
	uint64_t if_true = FIELD(d, bytes, sock_filter, jt);
	uint64_t if_false = FIELD(d, bytes, sock_filter, jf);
	uint64_t k = FIELD(d, bytes, sock_filter, k);

	emit_begin_labeled(d->out, GROUP_MACRO, if_true || if_false ? "BPF_JUMP" : "BPF_STMT");
	decode_code(d, bytes);
	emit_unlabeled_key(d->out, "k");
	if (if_true || if_false) {
		emit_hex(d->out, k);
		emit_unlabeled_key(d->out, "jt");
		emit_hex(d->out, if_true);
		emit_unlabeled_key(d->out, "jf");
		emit_hex(d->out, if_false);
	} else {
		operand(d, FIELD(d, bytes, sock_filter, code), k);
	}
	emit_end(d->out);
}

static void decode_program(struct decoder *d, remote_ptr address, uint64_t count,
			   operand_decoder *operand)
{
	struct array array;

	if (d->options->abbreviate) {
		emit_unread(d->out, address);
		return;
	}
	array_at(d, &array, address, count, SIZE(d, sock_filter));
	for (array.limit = K_BPF_MAXINSNS; array_next(d, &array);)
		decode_instruction(d, array.element.bytes, operand);
}

void decode_socket_filter(struct decoder *d, remote_ptr address, uint64_t count)
{
	decode_program(d, address, count, decode_socket_operand);
}

void decode_seccomp_filter(struct decoder *d, remote_ptr address, uint64_t count)
{
	decode_program(d, address, count, decode_seccomp_operand);
}
