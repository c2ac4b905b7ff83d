/* The small values of device families that descriptions cannot print. */
#include "base/clock.h"
#include "decode/buffers.h"
#include "decode/ioctl/parts.h"
#include "decode/iovec.h"
#include "decode/values.h"
#include "emit/color.h"
#include "generated/ioctl.h"
#include "generated/ioctl_disk.h"
#include "generated/ioctl_flash.h"
#include "generated/ioctl_kvm.h"
#include "generated/ioctl_ptp.h"

void decode_omitted(struct decoder *d, UNUSED struct bytes whole)
{
	emit_mark(d->out, MARK_MORE);
}

void decode_unshown_array(struct decoder *d, uint64_t count)
{
	emit_begin(d->out, GROUP_ARRAY);
	if (count)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

void decode_ptp_date(struct decoder *d, struct bytes time)
{
	decode_in_place(d, TYPE(d, ptp_clock_time), time);
	if (emit_constant_style(d->out) != CONSTANTS_RAW)
		emit_date_note(d, (int64_t)FIELD(d, time, ptp_clock_time, sec),
			       FIELD(d, time, ptp_clock_time, nsec), 9);
}

void decode_nanoseconds(struct decoder *d, uint64_t value)
{
	uint64_t size = (int64_t)value < 0 ? -value : value;

	emit_signed(d->out, (int64_t)value);
	if (!value || emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, size == value ? "" : "-");
	emit_unsigned(d->out, size / NS_PER_SECOND);
	emit_decoration(d->out, ".");
	emit_padded(d->out, size % NS_PER_SECOND, NUMBER_UNSIGNED, 9);
	emit_decoration(d->out, " s");
	emit_end(d->out);
}

/* The kernel writes the number that it has chosen over the struct's first field. */
bool decode_ubi_chosen_number(struct decoder *d)
{
	uint64_t number;
	struct fetched request;
	size_t size = (ioctl_request(d) & K_IOCTL_SIZE_MASK) >> 16;

	if (!d->exiting)
		return !fetch_bytes(d, ioctl_argument(d), size, &request);
	if (call_succeeded(d) &&
	    fetch_integer(d, ioctl_argument(d), sizeof(int32_t) | STORAGE_SIGNED, &number)) {
		emit_mark(d->out, MARK_CHANGED);
		emit_begin(d->out, GROUP_REFERENCE);
		emit_signed(d->out, (int64_t)number);
		emit_end(d->out);
	}
	return true;
}

void decode_letter(struct decoder *d, uint64_t letter)
{
	emit_character(d, (uint8_t)letter);
}

/* The header's first field says which of two versions it is. */
bool decode_scsi_command(struct decoder *d)
{
	remote_ptr address = ioctl_argument(d);
	uint64_t *kind = &d->saved[0];
	struct fetched header;

	if (!d->exiting)
		emit_key(d->out, "argp");
	if (!d->exiting && (!fetch_integer(d, address, sizeof(uint32_t), kind) ||
			    (*kind != 'S' && *kind != 'Q'))) {
		decode_at(d, TYPE(d, scsi_header_kind), address);
		return true;
	}

	const struct type *type = *kind == 'S' ? TYPE(d, sg_io_hdr) : TYPE(d, sg_io_v4);
	bool is_read = fetch_bytes(d, address, type->size, &header);
	if (!d->exiting)
		emit_begin(d->out, GROUP_STRUCT);
	if (is_read) {
		decode_due_fields(d, type, header.bytes);
	} else if (!d->exiting) {
		emit_key(d->out, *kind == 'S' ? "interface_id" : "guard");
		emit_character(d, (uint8_t)*kind);
		emit_unlabeled_key(d->out, "rest");
		emit_unread(d->out, address + sizeof(uint32_t));
	}
	if (d->exiting || !is_read)
		emit_end(d->out);
	return !is_read;
}

void decode_scsi_data(struct decoder *d, remote_ptr address, uint64_t length, uint64_t buffer_count)
{
	if (buffer_count)
		decode_iovec(d, address, buffer_count, length);
	else
		decode_buffer(d, address, length, STRING_HEX);
}

void decode_scsi_reply(struct decoder *d, struct bytes header)
{
	uint32_t direction = (uint32_t)FIELD(d, header, sg_io_hdr, dxfer_direction);
	uint64_t length = FIELD(d, header, sg_io_hdr, dxfer_len);
	uint64_t unused = FIELD(d, header, sg_io_hdr, resid);

	length -= unused <= length ? unused : 0;
	if (direction == K_SG_DXFER_FROM_DEV)
		emit_key(d->out, "dxferp");
	else if (direction == K_SG_DXFER_TO_FROM_DEV && length)
		emit_mark(d->out, MARK_CHANGED);
	else
		return;
	decode_scsi_data(d, FIELD(d, header, sg_io_hdr, _data), length,
			 FIELD(d, header, sg_io_hdr, iovec_count));
}

/* Text has this field twice. */
void decode_bsg_response_length(struct decoder *d, struct bytes header)
{
	if (d->out->prefers_fields)
		return;
	emit_key(d->out, "response_len");
	emit_unsigned(d->out, FIELD(d, header, sg_io_v4, _response_len));
}
