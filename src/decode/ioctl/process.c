/* The arguments of pidfd, namespace, seccomp and userfaultfd ioctls that need C. */
#include "generated/ioctl_process.h"

#include "decode/arrays.h"
#include "decode/constant_forms.h"
#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "generated/ioctl.h"
#include "generated/ioctl_userfaultfd.h"
#include "generated/process.h"

void decode_pidfd_exit_code(struct decoder *d, uint64_t status)
{
	emit_begin(d->out, GROUP_REFERENCE);
	decode_scalar(d, TYPE(d, wait_status), status);
	emit_end(d->out);
}

bool decode_pidfd_info(struct decoder *d)
{
	uint64_t size = (ioctl_request(d) & K_IOCTL_SIZE_MASK) >> 16;
	struct fetched info;

	if (size < K_PIDFD_INFO_SIZE_VER0) {
		emit_key(d->out, "argp");
		emit_unread(d->out, ioctl_argument(d));
		return true;
	}
	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "argp", SIZE(d, pidfd_info_mask), &info))
			return true;
		d->saved[0] = FIELD(d, info.bytes, pidfd_info, _mask);
		emit_key(d->out, "mask");
		emit_constant(d->out, TABLE(d, pidfd_info_mask), d->saved[0]);
		return false;
	}
	if (refetch_ioctl_struct(d, min_u64(size, SIZE(d, pidfd_info)), &info)) {
		uint64_t mask = FIELD(d, info.bytes, pidfd_info, _mask);

		if (mask != d->saved[0]) {
			emit_mark(d->out, MARK_CHANGED);
			emit_constant(d->out, TABLE(d, pidfd_info_mask), mask);
		}
		decode_fields(d, TYPE(d, pidfd_info), info.bytes);
	}
	emit_end(d->out);
	return true;
}

void decode_namespace_kind_note(struct decoder *d)
{
	emit_result_names(d, "type", TABLE(d, namespace_kind));
}

/* The kernel demands a zeroed struct, so it is shown on entry only if it is not. */
bool decode_seccomp_notification(struct decoder *d)
{
	struct fetched notification;

	if (!d->exiting) {
		emit_key(d->out, "argp");
		if (!fetch_or_emit_address(d, ioctl_argument(d), SIZE(d, seccomp_notif),
					   &notification))
			return true;
		d->saved[0] = !is_all_zero(notification.bytes);
		/* The empty group puts the comma before "<unfinished ...>", where strace has it. */
		if (d->saved[0]) {
			decode_in_place(d, TYPE(d, seccomp_notif), notification.bytes);
			emit_mark(d->out, MARK_CHANGED);
		} else {
			emit_begin(d->out, GROUP_PHRASE);
		}
		return false;
	}
	if (call_succeeded(d))
		decode_at(d, TYPE(d, seccomp_notif), ioctl_argument(d));
	else
		emit_unread(d->out, ioctl_argument(d));
	if (!d->saved[0])
		emit_end(d->out);
	return true;
}

bool decode_userfaultfd_api(struct decoder *d)
{
	struct fetched api;

	if (!d->exiting) {
		if (!begin_ioctl_struct(d, "argp", SIZE(d, uffdio_api), &api))
			return true;
		d->saved[0] = FIELD(d, api.bytes, uffdio_api, features);
		decode_fields(d, TYPE(d, uffdio_api), api.bytes);
		return false;
	}
	if (refetch_ioctl_struct(d, SIZE(d, uffdio_api), &api)) {
		uint64_t features = FIELD(d, api.bytes, uffdio_api, features);

		if (features != d->saved[0]) {
			emit_mark(d->out, MARK_CHANGED);
			emit_begin(d->out, GROUP_PHRASE);
			emit_decoration(d->out, ARGUMENT_NAME "features" BETWEEN("="));
			emit_constant(d->out, TABLE(d, uffd_features), features);
			emit_end(d->out);
		}
		emit_key(d->out, "ioctls");
		emit_constant(d->out, TABLE(d, uffd_api_ioctls),
			      FIELD(d, api.bytes, uffdio_api, _ioctls));
	}
	emit_end(d->out);
	return true;
}
