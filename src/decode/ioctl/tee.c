/* The requests to a trusted execution environment, which lie behind a pointer and a length. */
#include "decode/ioctl/parts.h"
#include "generated/ioctl_names.h"
#include "generated/ioctl_tee.h"

void decode_tee_parameter_kind(struct decoder *d, uint64_t kind)
{
	emit_begin(d->out, GROUP_FLAGS);
	emit_constant(d->out, TABLE(d, tee_parameter_kind),
		      kind & ~(uint64_t)K_TEE_IOCTL_PARAM_ATTR_META);
	if (kind & K_TEE_IOCTL_PARAM_ATTR_META)
		emit_symbol(d->out, "TEE_IOCTL_PARAM_ATTR_META");
	emit_end(d->out);
}

static const struct type *message_type(const struct decoder *d)
{
	switch (ioctl_request(d)) {
	case K_TEE_IOC_OPEN_SESSION:
		return TYPE(d, tee_open_session);
	case K_TEE_IOC_INVOKE:
		return TYPE(d, tee_invoke);
	case K_TEE_IOC_SUPPL_RECV:
		return TYPE(d, tee_supplicant_receive);
	default:
		return TYPE(d, tee_supplicant_send);
	}
}

static bool is_whole(struct decoder *d, const struct type *type, remote_ptr address,
		     uint64_t length)
{
	struct fetched head;

	if (length < type->size || length > K_TEE_MAX_ARG_SIZE ||
	    !fetch_bytes(d, address, type->size, &head))
		return false;

	uint64_t count = storage_load(sizeof(uint32_t), head.bytes, type->size - sizeof(uint32_t));
	return length == type->size + count * SIZE(d, tee_parameter);
}

bool decode_tee_buffer(struct decoder *d)
{
	const struct type *type = message_type(d);
	remote_ptr *message = &d->saved[0];
	struct fetched buffer;

	if (d->exiting) {
		if (call_succeeded(d))
			decode_inout_at(d, type, *message);
		emit_end(d->out);
		return true;
	}
	if (!begin_ioctl_struct(d, "argp", SIZE(d, tee_buffer), &buffer))
		return true;

	uint64_t length = FIELD(d, buffer.bytes, tee_buffer, buf_len);
	*message = FIELD(d, buffer.bytes, tee_buffer, buf_ptr);
	emit_key(d->out, "buf_len");
	emit_unsigned(d->out, length);
	emit_key(d->out, "buf_ptr");
	if (is_whole(d, type, *message, length)) {
		decode_inout_at(d, type, *message);
		return false;
	}
	emit_unread(d->out, *message);
	emit_end(d->out);
	return true;
}
