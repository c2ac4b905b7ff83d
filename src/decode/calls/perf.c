/* The attribute of perf_event_open. */
#include "generated/perf.h"

#include "decode/padded.h"

#include <errno.h>

/* What d->saved holds. */
enum saved_value {
	SAVED_IS_WHOLE,
	SAVED_HAS_NEW_SIZE,
	SAVED_NEW_SIZE
};

static bool fetch_size(struct decoder *d, uint64_t *size)
{
	remote_ptr address = d->call->args[0];

	remote_ptr field = abi_unsigned_word(d->abi, address + OFFSET(d, perf_event_attr, size));

	return address && field > address &&
	       fetch_integer(d, field, FIELD_OF(d, perf_event_attr, size).storage, size);
}

/* The kernel answers a size that it cannot take with its own. */
void decode_perf_attr_size(struct decoder *d, uint64_t size)
{
	emit_constant(d->out, TABLE(d, perf_attr_size), size);
	if (d->call->error != E2BIG)
		return;
	emit_mark(d->out, MARK_CHANGED);
	if (d->saved[SAVED_HAS_NEW_SIZE])
		emit_constant(d->out, TABLE(d, perf_attr_size), d->saved[SAVED_NEW_SIZE]);
	else
		emit_mark(d->out, MARK_UNREADABLE);
}

/* VALUE<<DISTANCE|. Without a TABLE it is a number, which is left out if it is zero. */
static void emit_config_part(struct decoder *d, const struct constant_table *table, uint64_t value,
			     unsigned distance)
{
	if (table)
		emit_constant(d->out, table, value);
	else if (value)
		emit_hex(d->out, value);
	else
		return;
	emit_decoration(d->out, "<<");
	emit_unsigned(d->out, distance);
	emit_decoration(d->out, BETWEEN("|"));
}

void decode_perf_hardware_config(struct decoder *d, uint64_t config)
{
	emit_begin(d->out, GROUP_WORD);
	emit_config_part(d, NULL, config >> 32, 32);
	emit_constant(d->out, TABLE(d, perf_hardware_event), (uint32_t)config);
	emit_end(d->out);
}

void decode_perf_cache_config(struct decoder *d, uint64_t config)
{
	emit_begin(d->out, GROUP_WORD);
	emit_config_part(d, NULL, config >> 32, 32);
	emit_config_part(d, NULL, config >> 24 & 0xff, 24);
	emit_config_part(d, TABLE(d, perf_cache_result), config >> 16 & 0xff, 16);
	emit_config_part(d, TABLE(d, perf_cache_operation), config >> 8 & 0xff, 8);
	emit_constant(d->out, TABLE(d, perf_cache), config & 0xff);
	emit_end(d->out);
}

static void emit_commented(struct decoder *d, uint64_t value, enum number_style style,
			   const char *comment)
{
	emit_number(d->out, value, style);
	emit_begin(d->out, GROUP_HINT);
	emit_decoration(d->out, comment);
	emit_end(d->out);
}

void decode_perf_bit_fields(struct decoder *d, struct bytes attr)
{
	uint64_t bits = FIELD(d, attr, perf_event_attr, _bits);

	for (unsigned position = 0; position < K_PERF_BIT_RESERVED; position++) {
		const char *name = constant_name(TABLE(d, perf_bit_field), position);
		uint64_t value = bits >> position;

		if (position == K_PERF_BIT_PRECISE_IP) {
			emit_key(d->out, name);
			emit_commented(d, value & 3, NUMBER_UNSIGNED,
				       constant_name(TABLE(d, perf_skid), value & 3));
		} else if (name && (value & 1 || !d->options->abbreviate)) {
			emit_key(d->out, name);
			emit_unsigned(d->out, value & 1);
		}
	}
	if (bits >> K_PERF_BIT_RESERVED) {
		emit_key(d->out, "__reserved_1");
		emit_commented(d, bits >> K_PERF_BIT_RESERVED, NUMBER_HEX, "Bits 63..38");
	}
}

void decode_perf_reserved_aux_bits(struct decoder *d, uint64_t bits)
{
	emit_commented(d, bits, NUMBER_HEX, "Bits 931..959");
}

void decode_perf_max_stack(struct decoder *d, uint64_t depth, uint64_t reserved)
{
	emit_unsigned(d->out, depth);
	if (!reserved)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, "bytes 110..111: ");
	emit_hex(d->out, reserved);
	emit_end(d->out);
}

/* SIZE, or the end of the field that it cuts. */
static size_t whole_fields(const struct decoder *d, size_t size)
{
	size_t width = 8;

	if (size > OFFSET(d, perf_event_attr, sample_stack_user) &&
	    size <= OFFSET(d, perf_event_attr, sample_regs_intr))
		width = 4;
	if (size > OFFSET(d, perf_event_attr, aux_watermark) &&
	    size <= OFFSET(d, perf_event_attr, sig_data))
		width = 4;
	return (size + width - 1) / width * width;
}

/* Keeps as much of the attribute as can be shown in d->saved_bytes. */
static bool save_attr(struct decoder *d)
{
	remote_ptr address = d->call->args[0];
	size_t abbreviated_size = OFFSET(d, perf_event_attr, _bits) + sizeof(uint64_t);
	struct fetched attr;
	uint64_t size;

	if (!fetch_size(d, &size))
		return false;
	size = size ? min_u64(size, SIZE(d, perf_event_attr)) : K_PERF_ATTR_SIZE_VER0;
	if (size < K_PERF_ATTR_SIZE_VER0)
		return false;

	d->saved[SAVED_IS_WHOLE] = fetch_padded(d, address, size, whole_fields(d, size), &attr);
	if (!d->saved[SAVED_IS_WHOLE] &&
	    !fetch_padded(d, address, abbreviated_size, K_PERF_ATTR_SIZE_VER0, &attr))
		return false;
	buffer_add(&d->saved_bytes, attr.bytes.data, attr.bytes.length);
	return true;
}

/* It is read on entry and shown on exit, because the kernel may overwrite its size. */
bool decode_perf_event_attr(struct decoder *d)
{
	emit_key(d->out, "attr");
	if (!d->exiting && save_attr(d)) {
		emit_mark(d->out, MARK_ANNOUNCED);
		return false;
	}

	struct bytes attr = buffer_bytes(&d->saved_bytes);
	bool abbreviate = d->options->abbreviate;

	if (d->exiting && d->call->error == E2BIG)
		d->saved[SAVED_HAS_NEW_SIZE] = fetch_size(d, &d->saved[SAVED_NEW_SIZE]);
	if (!d->exiting || !(abbreviate || d->saved[SAVED_IS_WHOLE])) {
		emit_unread(d->out, d->call->args[0]);
		return true;
	}
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, perf_event_attr), attr);
	if (!abbreviate && FIELD(d, attr, perf_event_attr, size) > attr.length)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
	return true;
}
