/* Waits for descriptors: pipes, and the sets of poll, select and epoll. */
#include "base/files.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "waits/search.h"

#include "proc/threads.h"
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>

#define WATCHED_LIMIT 4096

static void measure_pipe(const struct search *search, struct resource *pipe)
{
	AUTO_CLOSE int copy = proc_fd_copy(search->waiter->tid, pipe->fd);
	int queued;

	if (ioctl(copy, FIONREAD, &queued) == 0) {
		pipe->figures[0] = queued;
		pipe->figures[1] = fcntl(copy, F_GETPIPE_SZ);
	}
}

static void find_pipe_wait(struct search *search, int fd, const char *link,
			   const struct statx *file, enum direction direction)
{
	struct resource *pipe =
		search_add(search, direction == TO_READ ? RESOURCE_PIPE_DATA : RESOURCE_PIPE_ROOM,
			   fd, link, NULL);
	int same_end = direction == TO_READ ? O_RDONLY : O_WRONLY;

	for (struct holding *each = census_files_like(search->census, link); each;
	     each = each->next) {
		if (holding_is_file(each, file) && (each->flags & O_ACCMODE) != same_end)
			resource_add_holder(search, pipe, each->process->is.pid);
	}
	measure_pipe(search, pipe);
	resource_note_unseen_holders(search, pipe, file->stx_uid);
	resource_note_own_handlers(search, pipe);
	/* That is how a server takes commands. */
	if (*link == '/' && file->stx_nlink && direction == TO_READ)
		pipe->escapes |= ESCAPE_ANYONE;
}

bool find_descriptor_wait(struct search *search, int fd, enum direction direction)
{
	AUTO_BUFFER struct buffer link = {0};
	pid_t tid = search->waiter->tid;
	struct statx file;

	if (!proc_fd_path(tid, fd, &link) || !proc_fd_status(tid, fd, &file))
		search_add(search, RESOURCE_DESCRIPTOR, fd, NULL, NULL)->escapes =
			ESCAPE_UNSEEN_HOLDER;
	else if (S_ISFIFO(file.stx_mode))
		find_pipe_wait(search, fd, buffer_string(&link), &file, direction);
	else if (S_ISSOCK(file.stx_mode))
		find_socket_wait(search, fd, &file, direction);
	else if (*link.data == '/' &&
		 (S_ISREG(file.stx_mode) || S_ISDIR(file.stx_mode) || S_ISBLK(file.stx_mode)) &&
		 !call_has(search->call, CALL_POLLS))
		return false;
	else if (!find_pidfd_wait(search, fd))
		search_add(search, RESOURCE_DESCRIPTOR, fd, buffer_string(&link), NULL)->escapes =
			ESCAPE_ANYONE;
	return true;
}

/* An error or a hang-up is always waited for, and comes from whoever could write. */
static void find_watched(struct search *search, int fd, unsigned events)
{
	bool writes = events & (POLLOUT | POLLWRNORM);

	if (search->found->count >= WATCHED_LIMIT) {
		search->escapes |= ESCAPE_UNSEEN_HOLDER;
		return;
	}
	if (!(events & (POLLIN | POLLRDNORM)) && !writes)
		search->escapes |= ESCAPE_ANYONE;
	if (events & (POLLIN | POLLRDNORM) || !writes)
		find_descriptor_wait(search, fd, TO_READ);
	if (writes)
		find_descriptor_wait(search, fd, TO_WRITE);
}

static void find_in_pollfds(struct search *search)
{
	const struct call *call = search->call;
	uint32_t count = (uint32_t)call->args[1];
	struct pollfd item;

	if (!call_takes(call, ARG_TIMEOUT) && (int32_t)call->args[2] >= 0)
		search->escapes |= ESCAPE_TIMEOUT;
	for (uint32_t i = 0;
	     i < count && search_read(search, call->args[0] + i * sizeof item, &item, sizeof item);
	     i++) {
		if (item.fd >= 0)
			find_watched(search, item.fd, (unsigned short)item.events);
	}
}

static void find_in_fd_sets(struct search *search)
{
	static const unsigned events[] = {POLLIN, POLLOUT, POLLPRI};
	const struct call *call = search->call;
	size_t count = min_u64((uint32_t)call->args[0], 1 << 20);
	AUTO_FREE uint8_t *bits = xcalloc(count / 8 + 1, 1);

	for (size_t set = 0; set < ARRAY_LENGTH(events); set++) {
		if (!search_read(search, call->args[1 + set], bits, (count + 7) / 8))
			continue;
		for (size_t fd = 0; fd < count; fd++) {
			if (bits[fd / 8] >> fd % 8 & 1)
				find_watched(search, (int)fd, events[set]);
		}
	}
}

/* The number under which a file was added may have been closed since, or given to another. */
static void find_in_epoll(struct search *search)
{
	AUTO_BUFFER struct buffer info = {0};
	struct statx file;

	proc_fd_info(search->waiter->tid, (int)search->call->args[0], &info);
	for (const char *line = buffer_string(&info); (line = strstr(line, "\ntfd:")); line++) {
		const char *events = strstr(line, "events:"), *inode = strstr(line, " ino:");
		int fd = (int)strtol(line + strlen("\ntfd:"), NULL, 10);

		if (events && inode && proc_fd_status(search->waiter->tid, fd, &file) &&
		    file.stx_ino == strtoull(inode + strlen(" ino:"), NULL, 16))
			find_watched(search, fd,
				     (unsigned)strtoul(events + strlen("events:"), NULL, 16));
		else
			search->escapes |= ESCAPE_UNSEEN_HOLDER;
	}
	/* Whoever shares the instance can add to it. */
	search->escapes |=
		proc_status_number(search->waiter->tid, "Threads") > 1 ? ESCAPE_ANYONE : 0;
}

void find_polled(struct search *search)
{
	const struct call *call = search->call;

	if (call_has(call, CALL_POLLFDS))
		find_in_pollfds(search);
	else if (call_has(call, CALL_FD_SETS) && !call_has(call, CALL_PACKED))
		find_in_fd_sets(search);
	else if (call->syscall->classes & CLASS_DESC && !call_has(call, CALL_FD_SETS))
		find_in_epoll(search);
	/* That is what a loop with children waits for too. */
	if (search->found->count && search_catches(search, SIGCHLD))
		search->escapes |= ESCAPE_SIGNAL;
}
