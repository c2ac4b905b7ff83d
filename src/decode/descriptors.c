#include "decode/described.h"
#include "decode/memory.h"
#include "decode/values.h"
#include "generated/common.h"
#include "generated/process.h"
#include "generated/signal.h"

#include <stdlib.h>

struct fact_copy {
	struct bytes bytes;
	char text[4097];
};

static bool wants(const struct decoder *d, enum fd_detail detail)
{
	return d->options->fd_details & detail;
}

/* A fact's value lasts only until the next one is asked for, and may come from a damaged file. */
static bool copy_fact(struct decoder *d, enum fact_kind kind, uint64_t key, struct fact_copy *copy)
{
	struct bytes value;

	if (!d->source->fact(d->source, kind, key, &value))
		return false;
	copy->bytes =
		(struct bytes){(uint8_t *)copy->text, min_u64(value.length, sizeof copy->text - 1)};
	if (value.length)
		memcpy(copy->text, value.data, copy->bytes.length);
	copy->text[copy->bytes.length] = '\0';
	return true;
}

static void emit_plain(struct decoder *d, char *text)
{
	for (char *character = text; *character; character++) {
		if (*character < ' ' || *character > '~')
			*character = '?';
	}
	emit_decoration(d->out, text);
}

static bool emit_socket(struct decoder *d, uint64_t fd)
{
	struct fact_copy ends;

	if (!copy_fact(d, FACT_SOCKET_ENDS, fd, &ends))
		return false;

	size_t used = strlen(ends.text) + 1;
	emit_begin_labeled(d->out, GROUP_DETAIL, "socket");
	emit_plain(d, ends.text);
	if (used < ends.bytes.length) {
		size_t is_abstract = ends.text[used] == '\0';

		emit_decoration(d->out, ",");
		emit_string(d->out,
			    (struct bytes){ends.bytes.data + used + is_abstract,
					   ends.bytes.length - used - is_abstract},
			    STRING_QUOTED | (is_abstract ? STRING_ABSTRACT : 0));
	}
	emit_decoration(d->out, "]");
	emit_end(d->out);
	return true;
}

static bool find_info(const struct fact_copy *info, const char *key, int base, uint64_t *value)
{
	const char *line = strstr(info->text, key);

	if (line)
		*value = strtoull(line + strlen(key), NULL, base);
	return line;
}

static bool emit_eventfd(struct decoder *d, const struct fact_copy *info)
{
	uint64_t value;

	if (!find_info(info, "\neventfd-count:", 16, &value))
		return false;
	emit_begin_labeled(d->out, GROUP_DETAIL, "eventfd");
	emit_decoration(d->out, "{eventfd-count=");
	emit_hex(d->out, value);
	if (find_info(info, "\neventfd-id:", 10, &value)) {
		emit_decoration(d->out, ", eventfd-id=");
		emit_unsigned(d->out, value);
	}
	if (find_info(info, "\neventfd-semaphore:", 10, &value)) {
		emit_decoration(d->out, ", eventfd-semaphore=");
		emit_unsigned(d->out, value);
	}
	emit_decoration(d->out, "}");
	emit_end(d->out);
	return true;
}

static bool emit_pidfd(struct decoder *d, const struct fact_copy *info)
{
	uint64_t pid;

	if (!find_info(info, "\nPid:", 10, &pid) || (int64_t)pid <= 0)
		return false;
	emit_begin_labeled(d->out, GROUP_DETAIL, "pidfd");
	emit_decoration(d->out, "pid:");
	decode_pid(d, pid);
	emit_end(d->out);
	return true;
}

static bool emit_signalfd(struct decoder *d, const struct fact_copy *info)
{
	uint64_t mask;

	if (!find_info(info, "\nsigmask:", 16, &mask))
		return false;
	emit_begin_labeled(d->out, GROUP_DETAIL, "signalfd");
	emit_decoration(d->out, "signalfd:");
	decode_in_place(d, TYPE(d, sigset), (struct bytes){(const uint8_t *)&mask, sizeof mask});
	emit_end(d->out);
	return true;
}

static bool emit_anonymous(struct decoder *d, uint64_t fd, const char *path)
{
	static const struct {
		const char *path;
		enum fd_detail detail;
		bool (*emit)(struct decoder *d, const struct fact_copy *info);
	} kinds[] = {
		{"anon_inode:[eventfd]", FD_DETAIL_EVENTFD, emit_eventfd},
		{"anon_inode:[pidfd]", FD_DETAIL_PIDFD, emit_pidfd},
		{"pidfd:[", FD_DETAIL_PIDFD, emit_pidfd},
		{"anon_inode:[signalfd]", FD_DETAIL_SIGNALFD, emit_signalfd},
	};
	struct fact_copy info;

	for (size_t i = 0; i < ARRAY_LENGTH(kinds); i++) {
		if (wants(d, kinds[i].detail) &&
		    strncmp(path, kinds[i].path, strlen(kinds[i].path)) == 0)
			return copy_fact(d, FACT_FD_INFO, fd, &info) && kinds[i].emit(d, &info);
	}
	return false;
}

static bool has_deleted_mark(struct decoder *d, uint64_t fd, struct bytes path)
{
	return bytes_remove_suffix(&path, DELETED_MARK) &&
	       !d->source->fact(d->source, FACT_NAMED_DELETED, fd, &path);
}

static void emit_path(struct decoder *d, uint64_t fd, struct bytes path)
{
	struct fact_copy device;
	bool is_deleted = has_deleted_mark(d, fd, path) && bytes_remove_suffix(&path, DELETED_MARK);
	bool is_device = wants(d, FD_DETAIL_DEVICE) && path.data[0] == '/' &&
			 copy_fact(d, FACT_FD_DEVICE, fd, &device);

	if (!is_device && !wants(d, FD_DETAIL_PATH))
		return;
	emit_begin_labeled(d->out, GROUP_DETAIL, "path");
	emit_string(d->out, path, 0);
	if (is_device) {
		emit_decoration(d->out, BETWEEN("<"));
		emit_plain(d, device.text);
		emit_decoration(d->out, BETWEEN(">"));
	}
	emit_end(d->out);
	if (is_deleted)
		emit_mark(d->out, MARK_DELETED);
}

static void emit_details(struct decoder *d, uint64_t fd)
{
	struct fact_copy path;

	if (!copy_fact(d, FACT_FD_PATH, fd, &path))
		return;
	if (wants(d, FD_DETAIL_SOCKET) && strncmp(path.text, "socket:[", 8) == 0 &&
	    emit_socket(d, fd))
		return;
	if (!emit_anonymous(d, fd, path.text))
		emit_path(d, fd, path.bytes);
}

void decode_fd(struct decoder *d, uint64_t fd)
{
	int32_t number = (int32_t)fd;

	if (number >= FIXED_FILE && d->call && d->call->operation_id) {
		emit_begin(d->out, GROUP_WORD);
		emit_decoration(d->out, "fixed:");
		emit_unsigned(d->out, (uint64_t)number - FIXED_FILE);
		emit_end(d->out);
		return;
	}
	emit_signed(d->out, number);
	if (number >= 0 && d->options->fd_details)
		emit_details(d, (uint64_t)number);
	if (number >= 0 && d->options->contexts)
		emit_context(d, FACT_FD_CONTEXT, (uint64_t)number);
}

void decode_fd_of(struct decoder *d, uint64_t fd, uint64_t pid)
{
	emit_signed(d->out, (int32_t)fd);
	if ((int32_t)fd >= 0 && (int32_t)pid > 0 && d->options->fd_details)
		emit_details(d, pid << 32 | fd);
}

void decode_fd_of_pidfd(struct decoder *d, uint64_t fd, uint64_t pidfd)
{
	struct fact_copy info;
	uint64_t pid = 0;

	if (d->options->fd_details && (int32_t)pidfd >= 0 &&
	    copy_fact(d, FACT_FD_INFO, (uint32_t)pidfd, &info))
		find_info(&info, "\nPid:", 10, &pid);
	/* That number is in the tracer's namespace, and a fact's key is in the thread's. */
	decode_fd_of(d, fd,
		     pid && d->source->fact(d->source, FACT_SHARES_PIDS, 0, &info.bytes) ? pid : 0);
}

void decode_epoll_slot_of(struct decoder *d, remote_ptr address, uint64_t pid)
{
	struct fetched slot;

	if (!fetch_or_emit_address(d, address, SIZE(d, kcmp_epoll_slot), &slot))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "efd");
	decode_fd_of(d, FIELD(d, slot.bytes, kcmp_epoll_slot, efd), pid);
	emit_key(d->out, "tfd");
	decode_fd_of(d, FIELD(d, slot.bytes, kcmp_epoll_slot, tfd), pid);
	emit_key(d->out, "toff");
	emit_unsigned(d->out, FIELD(d, slot.bytes, kcmp_epoll_slot, toff));
	emit_end(d->out);
}

void decode_dirfd(struct decoder *d, uint64_t fd)
{
	struct bytes path;

	d->walk.directory = (int32_t)fd;
	if ((int32_t)fd != K_AT_FDCWD) {
		decode_fd(d, fd);
		return;
	}
	emit_begin_spelled(d->out, (uint64_t)K_AT_FDCWD, NUMBER_SIGNED);
	emit_named(d->out, (uint64_t)K_AT_FDCWD, NUMBER_SIGNED, "AT_FDCWD");
	emit_end(d->out);
	if (wants(d, FD_DETAIL_PATH) && d->source->fact(d->source, FACT_CWD, 0, &path)) {
		emit_begin_labeled(d->out, GROUP_DETAIL, "path");
		emit_string(d->out, path, 0);
		emit_end(d->out);
	}
}
