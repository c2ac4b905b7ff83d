/* The ioctls of video4linux. */
#include "decode/ioctl/parts.h"
#include "emit/color.h"
#include "generated/ioctl_names_by_abi.h"
#include "generated/ioctl_v4l2.h"
#include "generated/ioctl_v4l2_names.h"

#define CONTROL_CLASS_MASK 0xffff0000U

void decode_fourcc(struct decoder *d, uint64_t code)
{
	if (emit_constant_style(d->out) == CONSTANTS_RAW) {
		emit_hex(d->out, code);
		return;
	}
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, MACRO "v4l2_fourcc" OPEN_MACRO);
	for (unsigned shift = 0; shift < 32; shift += 8) {
		emit_decoration(d->out, shift ? BETWEEN(", ") : "");
		emit_character(d, (uint8_t)(code >> shift));
	}
	emit_decoration(d->out, CLOSE_MACRO);
	emit_end(d->out);

	const char *name = constant_name(TABLE(d, v4l2_pixel_format), code);
	if (name) {
		emit_begin(d->out, GROUP_NOTE);
		emit_decoration(d->out, name);
		emit_end(d->out);
	}
}

void decode_fraction(struct decoder *d, struct bytes fraction)
{
	emit_begin(d->out, GROUP_WORD);
	emit_unsigned(d->out, storage_load(sizeof(uint32_t), fraction, 0));
	emit_decoration(d->out, "/");
	emit_unsigned(d->out, storage_load(sizeof(uint32_t), fraction, sizeof(uint32_t)));
	emit_end(d->out);
}

void decode_v4l2_buffer_flags(struct decoder *d, uint64_t flags)
{
	if (emit_constant_style(d->out) == CONSTANTS_RAW)
		emit_hex(d->out, flags);
	else
		emit_constant(d->out, TABLE(d, v4l2_buffer_flags), flags);
}

/* A control without a name is counted from its class. */
void decode_v4l2_control_id(struct decoder *d, uint64_t id)
{
	const char *class = constant_name(TABLE(d, v4l2_control_class), id & CONTROL_CLASS_MASK);

	if (!class || constant_name(TABLE(d, v4l2_control_id), id)) {
		emit_constant(d->out, TABLE(d, v4l2_control_id), id);
	} else if (emit_begin_symbolic(d->out, id, NUMBER_HEX)) {
		emit_begin(d->out, GROUP_WORD);
		emit_symbol(d->out, class);
		emit_decoration(d->out, "+");
		emit_hex(d->out, id & ~CONTROL_CLASS_MASK);
		emit_end(d->out);
		emit_end_symbolic(d->out);
	}
}

void decode_v4l2_control_query(struct decoder *d, uint64_t id)
{
	uint64_t flags = id & (K_V4L2_CTRL_FLAG_NEXT_CTRL | K_V4L2_CTRL_FLAG_NEXT_COMPOUND);

	if (!flags || emit_constant_style(d->out) == CONSTANTS_RAW) {
		decode_v4l2_control_id(d, id);
		return;
	}
	emit_begin(d->out, GROUP_FLAGS);
	emit_constant(d->out, TABLE(d, v4l2_query_flags), flags);
	decode_v4l2_control_id(d, id & ~flags);
	emit_end(d->out);
}

void decode_v4l2_created_buffers(struct decoder *d)
{
	struct fetched request;

	if (!refetch_ioctl_struct(d, SIZE(d, v4l2_create_buffers), &request))
		return;
	emit_unlabeled_key(d->out, "buffers");
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "index");
	emit_unsigned(d->out, FIELD(d, request.bytes, v4l2_create_buffers, _index));
	emit_key(d->out, "count");
	emit_unsigned(d->out, FIELD(d, request.bytes, v4l2_create_buffers, count));
	emit_end(d->out);
}

/* False if not all that are shown could be read. */
static bool decode_controls(struct decoder *d, struct bytes request)
{
	struct array array;

	emit_key(d->out, "controls");
	array_at(d, &array, FIELD(d, request, v4l2_ext_controls, controls),
		 FIELD(d, request, v4l2_ext_controls, count), SIZE(d, v4l2_ext_control));
	while (array_next(d, &array))
		decode_in_place(d, TYPE(d, v4l2_ext_control), array.element.bytes);
	return array_was_read(&array);
}

static bool begin_controls(struct decoder *d, bool is_query)
{
	struct fetched request;

	if (!begin_ioctl_struct(d, "argp", SIZE(d, v4l2_ext_controls), &request))
		return false;

	uint64_t count = FIELD(d, request.bytes, v4l2_ext_controls, count);
	emit_key(d->out, "ctrl_class");
	emit_constant(d->out, TABLE(d, v4l2_control_class),
		      FIELD(d, request.bytes, v4l2_ext_controls, ctrl_class));
	emit_key(d->out, "count");
	emit_unsigned(d->out, count);
	if (count && (is_query || decode_controls(d, request.bytes)))
		return true;
	emit_end(d->out);
	return false;
}

/* Even a call that fails writes to the controls, and says which one was wrong. */
bool decode_v4l2_ext_controls(struct decoder *d)
{
	bool is_query = ioctl_request(d) == CONSTANT(d, VIDIOC_G_EXT_CTRLS);
	struct fetched request;

	if (!d->exiting)
		return !begin_controls(d, is_query);
	if (!is_query) {
		emit_end(d->out);
		emit_mark(d->out, MARK_CHANGED);
		emit_begin(d->out, GROUP_STRUCT);
	}
	if (fetch_bytes(d, ioctl_argument(d), SIZE(d, v4l2_ext_controls), &request)) {
		decode_controls(d, request.bytes);
		if (d->call->error) {
			emit_key(d->out, "error_idx");
			emit_unsigned(d->out,
				      FIELD(d, request.bytes, v4l2_ext_controls, error_idx));
		}
	}
	emit_end(d->out);
	return true;
}
