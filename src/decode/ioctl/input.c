/* The ioctls of input devices. */
#include "decode/buffers.h"
#include "decode/ioctl/parts.h"
#include "generated/ioctl.h"
#include "generated/ioctl_input.h"
#include "generated/ioctl_input_names.h"

#define ABBREVIATED_BIT_COUNT 4

void decode_input_repeat_rates(struct decoder *d, struct bytes rates)
{
	emit_begin(d->out, GROUP_ARRAY);
	emit_unsigned(d->out, storage_load(sizeof(uint32_t), rates, 0));
	emit_unsigned(d->out, storage_load(sizeof(uint32_t), rates, sizeof(uint32_t)));
	emit_end(d->out);
}

void decode_input_key_pair(struct decoder *d, struct bytes pair)
{
	emit_begin(d->out, GROUP_ARRAY);
	emit_unsigned(d->out, FIELD(d, pair, input_key_pair, scancode));
	emit_constant(d->out, TABLE(d, input_key), FIELD(d, pair, input_key_pair, keycode));
	emit_end(d->out);
}

void decode_input_slots(struct decoder *d, remote_ptr address, uint64_t size)
{
	size_t head_size = SIZE(d, input_slots);
	struct fetched head;

	if (size < head_size) {
		emit_unread(d->out, address);
	} else if (fetch_or_emit_address(d, address, head_size, &head)) {
		emit_begin(d->out, GROUP_STRUCT);
		decode_fields(d, TYPE(d, input_slots), head.bytes);
		emit_key(d->out, "values");
		decode_elements_at(d, TYPE(d, input_slot_value), address + head_size,
				   (size - head_size) / SIZE(d, input_slot_value));
		emit_end(d->out);
	}
}

struct bit_names {
	const struct constant_table *table;
	unsigned count;
};

static struct bit_names names_for(const struct decoder *d, uint64_t request)
{
	switch (request & ~(uint64_t)K_IOCTL_SIZE_MASK) {
	case K_EVIOCGPROP:
		return (struct bit_names){TABLE(d, input_property), 31};
	case K_EVIOCGKEY:
	case K_EVIOCGBIT + K_EV_KEY:
		return (struct bit_names){TABLE(d, input_key), 767};
	case K_EVIOCGLED:
	case K_EVIOCGBIT + K_EV_LED:
		return (struct bit_names){TABLE(d, input_led), 15};
	case K_EVIOCGSND:
	case K_EVIOCGBIT + K_EV_SND:
		return (struct bit_names){TABLE(d, input_sound), 7};
	case K_EVIOCGSW:
	case K_EVIOCGBIT + K_EV_SW:
		return (struct bit_names){TABLE(d, input_switch), 17};
	case K_EVIOCGBIT + K_EV_REL:
		return (struct bit_names){TABLE(d, input_relative_axis), 15};
	case K_EVIOCGBIT + K_EV_ABS:
		return (struct bit_names){TABLE(d, input_axis), 63};
	case K_EVIOCGBIT + K_EV_MSC:
		return (struct bit_names){TABLE(d, input_misc), 7};
	case K_EVIOCGBIT + K_EV_REP:
		return (struct bit_names){TABLE(d, input_repeat), 1};
	case K_EVIOCGBIT + K_EV_FF:
		return (struct bit_names){TABLE(d, input_effect), 127};
	case K_EVIOCGBIT + K_EV_FF_STATUS:
		return (struct bit_names){TABLE(d, input_effect_status), 1};
	default:
		return (struct bit_names){TABLE(d, input_event_kind), 31};
	}
}

static void emit_bit_names(struct decoder *d, struct bit_names names, struct bytes bits)
{
	unsigned shown = 0;

	emit_begin(d->out, GROUP_SET);
	for (unsigned bit = 0; bit < names.count; bit++) {
		if (!(bits.data[bit / 8] >> bit % 8 & 1))
			continue;
		if (d->options->abbreviate && shown++ == ABBREVIATED_BIT_COUNT) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		emit_constant(d->out, names.table, bit);
	}
	emit_end(d->out);
}

static void emit_words(struct decoder *d, struct bytes bits)
{
	emit_begin(d->out, GROUP_ARRAY);
	for (size_t offset = 0; offset < bits.length; offset += word_size(d))
		emit_hex(d->out, storage_load(word_size(d), bits, offset));
	emit_end(d->out);
}

/* LENGTH bytes have been written. */
void decode_input_bits(struct decoder *d, remote_ptr address, uint64_t request, uint64_t length)
{
	struct bit_names names = names_for(d, request);
	enum constant_style style = emit_constant_style(d->out);
	unsigned word_bits = 8 * word_size(d);
	struct fetched bits;

	if (length <= names.count / 8)
		names.count = 8 * (unsigned)length;
	if (!names.count) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address,
				   (names.count + word_bits - 1) / word_bits * word_size(d), &bits))
		return;
	if (style == CONSTANTS_RAW) {
		emit_words(d, bits.bytes);
		return;
	}
	emit_bit_names(d, names, bits.bytes);
	if (style == CONSTANTS_VERBOSE) {
		emit_begin(d->out, GROUP_HINT);
		emit_words(d, bits.bytes);
		emit_end(d->out);
	}
}

/* The struct has grown once, and may again. */
void decode_input_absinfo(struct decoder *d, remote_ptr address, uint64_t size)
{
	struct fetched axis;

	if (size < OFFSET(d, input_absinfo, resolution)) {
		emit_unread(d->out, address);
		return;
	}
	size_t known = size < SIZE(d, input_absinfo) ? OFFSET(d, input_absinfo, resolution)
						     : SIZE(d, input_absinfo);
	if (!fetch_or_emit_address(d, address, min_u64(size, SIZE(d, input_absinfo)), &axis))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, input_absinfo), slice(axis.bytes, 0, known));
	if (size > known && !d->options->abbreviate)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}
