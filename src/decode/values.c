#include "decode/values.h"

#include "abi/names.h"
#include "generated/common.h"

void decode_uid(struct decoder *d, uint64_t uid)
{
	if ((uint32_t)uid == UINT32_MAX)
		emit_signed(d->out, -1);
	else
		emit_unsigned(d->out, (uint32_t)uid);
}

void decode_signal_number(struct decoder *d, uint64_t signal)
{
	emit_plainly_named(d->out, signal, NUMBER_SIGNED, signal_name(signal));
}

void decode_errno_number(struct decoder *d, uint64_t error)
{
	emit_plainly_named(d->out, error, NUMBER_UNSIGNED, errno_name(error));
}

void decode_file_mode(struct decoder *d, uint64_t mode)
{
	uint64_t format = mode & K_S_IFMT;
	uint64_t special = mode & (K_S_ISUID | K_S_ISGID | K_S_ISVTX);
	const char *format_name = constant_name(TABLE(d, file_format), format);
	const struct constant_table *special_bits = TABLE(d, special_mode_bits);
	bool is_known = !format || format_name;

	if (is_known && !emit_begin_symbolic(d->out, mode, NUMBER_OCTAL))
		return;
	emit_span(d->out, SPAN_PLAIN);
	emit_begin(d->out, GROUP_FLAGS);
	if (format_name)
		emit_symbol(d->out, format_name);
	for (uint64_t bit = K_S_ISUID; is_known && bit >= K_S_ISVTX; bit >>= 1)
		if (special & bit)
			emit_symbol(d->out, constant_name(special_bits, bit));
	emit_number(d->out, is_known ? mode & ~(format | special) : mode, NUMBER_OCTAL);
	emit_end(d->out);
	emit_span(d->out, SPAN_END);
	if (is_known)
		emit_end_symbolic(d->out);
}

/* The low bits of each number keep the places that they had in the 16-bit dev_t. */
void decode_device(struct decoder *d, uint64_t device)
{
	if (!emit_begin_symbolic(d->out, device, NUMBER_HEX))
		return;
	emit_begin_labeled(d->out, GROUP_MACRO, "makedev");
	emit_key(d->out, "major");
	emit_hex(d->out, (device >> 8 & 0xfff) | (device >> 32 & 0xfffff000));
	emit_key(d->out, "minor");
	emit_hex(d->out, (device & 0xff) | (device >> 12 & 0xffffff00));
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_kernel_version(struct decoder *d, uint64_t version)
{
	if (!emit_begin_symbolic(d->out, version, NUMBER_HEX))
		return;
	emit_begin_labeled(d->out, GROUP_MACRO, "KERNEL_VERSION");
	emit_key(d->out, "major");
	emit_unsigned(d->out, version >> 16);
	emit_key(d->out, "minor");
	emit_unsigned(d->out, version >> 8 & 0xff);
	emit_key(d->out, "patch");
	emit_unsigned(d->out, version & 0xff);
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

void decode_uuid(struct decoder *d, struct bytes uuid)
{
	static const char digits[] = "0123456789abcdef";

	emit_begin(d->out, GROUP_WORD);
	for (size_t i = 0; i < uuid.length; i++) {
		char pair[] = {'-', digits[uuid.data[i] >> 4], digits[uuid.data[i] & 0xf], 0};

		emit_decoration(d->out, pair + !(i == 4 || i == 6 || i == 8 || i == 10));
	}
	emit_end(d->out);
}
