/* The arguments of socket ioctls that descriptions cannot express. */
#include "generated/ioctl_socket.h"

#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "generated/sockaddr.h"

/* What SIOCGIFCONF keeps in d->saved. */
enum {
	SAVED_LENGTH,
	SAVED_BUFFER,
};

void decode_interface_address(struct decoder *d, struct bytes address)
{
	decode_in_place(d, TYPE(d, sockaddr), address);
}

static void emit_list_length(struct decoder *d, int64_t length)
{
	int64_t size = (int64_t)SIZE(d, ifreq_address);

	emit_signed(d->out, length);
	if (length <= 0 || length % size)
		return;
	emit_begin(d->out, GROUP_HINT);
	emit_signed(d->out, length / size);
	emit_decoration(d->out, " * sizeof(struct ifreq)");
	emit_end(d->out);
}

/* Without a buffer, the length is only an answer, so it waits for the exit. */
bool decode_interface_list(struct decoder *d)
{
	struct fetched list;

	if (!d->exiting) {
		emit_key(d->out, "argp");
		if (!fetch_regardless(d, ioctl_argument(d), SIZE(d, ifconf), &list)) {
			emit_unread(d->out, ioctl_argument(d));
			return true;
		}
		emit_begin(d->out, GROUP_STRUCT);
		d->saved[SAVED_LENGTH] = FIELD(d, list.bytes, ifconf, ifc_len);
		d->saved[SAVED_BUFFER] = FIELD(d, list.bytes, ifconf, ifc_buf);
		emit_key(d->out, "ifc_len");
		if (d->saved[SAVED_BUFFER])
			emit_list_length(d, (int64_t)d->saved[SAVED_LENGTH]);
		return false;
	}

	bool is_filled =
		call_succeeded(d) && fetch_regardless(d, ioctl_argument(d), SIZE(d, ifconf), &list);
	remote_ptr buffer = d->saved[SAVED_BUFFER];
	uint64_t length =
		is_filled ? FIELD(d, list.bytes, ifconf, ifc_len) : d->saved[SAVED_LENGTH];
	bool has_changed = buffer && length != d->saved[SAVED_LENGTH];

	if (has_changed)
		emit_mark(d->out, MARK_CHANGED);
	if (has_changed || !buffer)
		emit_list_length(d, (int64_t)length);
	emit_key(d->out, "ifc_buf");
	if (is_filled && (int64_t)length >= 0)
		decode_elements_at(d, TYPE(d, ifreq_address), buffer,
				   length / SIZE(d, ifreq_address));
	else
		emit_unread(d->out, buffer);
	emit_end(d->out);
	return true;
}
