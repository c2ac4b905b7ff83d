#include "decode/values.h"
#include "generated/common.h"

static bool remove_suffix(struct bytes *text, const char *suffix)
{
	size_t length = strlen(suffix);

	if (text->length < length ||
	    memcmp(text->data + text->length - length, suffix, length) != 0)
		return false;
	text->length -= length;
	return true;
}

static void emit_path_detail(struct decoder *d, enum fact_kind kind, uint64_t key)
{
	struct bytes path;

	if (!(d->options->fd_details & FD_DETAIL_PATH) ||
	    !d->source->fact(d->source, kind, key, &path))
		return;

	bool is_deleted = kind == FACT_FD_PATH && remove_suffix(&path, " (deleted)");
	emit_begin_labeled(d->out, GROUP_DETAIL, "path");
	emit_string(d->out, path, 0);
	emit_end(d->out);
	if (is_deleted)
		emit_mark(d->out, MARK_DELETED);
}

void decode_fd(struct decoder *d, uint64_t fd)
{
	int32_t number = (int32_t)fd;

	emit_signed(d->out, number);
	if (number >= 0)
		emit_path_detail(d, FACT_FD_PATH, (uint64_t)number);
}

void decode_dirfd(struct decoder *d, uint64_t fd)
{
	if ((int32_t)fd != K_AT_FDCWD) {
		decode_fd(d, fd);
		return;
	}
	emit_begin_spelled(d->out, (uint64_t)K_AT_FDCWD, NUMBER_SIGNED);
	emit_named(d->out, (uint64_t)K_AT_FDCWD, NUMBER_SIGNED, "AT_FDCWD");
	emit_end(d->out);
	emit_path_detail(d, FACT_CWD, 0);
}
