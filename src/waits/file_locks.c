/* Waits for a flock, POSIX or OFD lock. A descriptor's fdinfo lists the locks that it holds. */
#include "proc/descriptors.h"
#include "waits/search.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

#define SET_AND_WAIT 7
#define SET_AND_WAIT_64 14 /* In a 32-bit program. */

struct file_lock {
	const char *class; /* As /proc spells it. */
	bool is_exclusive;
	uint64_t first, last;
	pid_t pid;
};

/* A range that is not from the file's start is taken to be all of it. */
static bool read_range(const struct search *search, bool is_wide, struct file_lock *wanted)
{
	size_t width = is_wide ? sizeof(int64_t) : sizeof(int32_t);
	remote_ptr address = search->call->args[2],
		   range = address + abi_word_size(search->call->abi);
	int16_t head[2];
	int64_t start = 0, length = 0;

	if (!search_read(search, address, head, sizeof head) ||
	    !search_read(search, range, &start, width) ||
	    !search_read(search, range + width, &length, width))
		return false;
	wanted->is_exclusive = head[0] == F_WRLCK;
	if (head[1] == SEEK_SET && length >= 0) {
		wanted->first = (uint64_t)start;
		wanted->last = length ? (uint64_t)start + (uint64_t)length - 1 : UINT64_MAX;
	}
	return true;
}

static bool read_request(const struct search *search, struct file_lock *wanted)
{
	const struct call *call = search->call;
	uint32_t operation = (uint32_t)call->args[1];

	*wanted = (struct file_lock){"FLOCK", operation & LOCK_EX, 0, UINT64_MAX, 0};
	if (call_is(call, "flock"))
		return true;
	wanted->class = operation == F_OFD_SETLKW ? "OFDLCK" : "POSIX";
	return (operation == SET_AND_WAIT || operation == SET_AND_WAIT_64 ||
		operation == F_OFD_SETLKW) &&
	       read_range(search,
			  operation != SET_AND_WAIT || abi_word_size(call->abi) == sizeof(int64_t),
			  wanted);
}

/* As in "1: POSIX ADVISORY WRITE 4412 08:01:5678 0 EOF". LINE is cut up. */
static bool parse_lock(char *line, struct file_lock *lock)
{
	char *words[8];

	for (size_t i = 0; i < ARRAY_LENGTH(words); i++) {
		if (!(words[i] = strtok_r(line, " \t", &line)))
			return false;
	}
	*lock = (struct file_lock){words[1], strcmp(words[3], "WRITE") == 0,
				   strtoull(words[6], NULL, 10),
				   *words[7] == 'E' ? UINT64_MAX : strtoull(words[7], NULL, 10),
				   (pid_t)strtol(words[4], NULL, 10)};
	return true;
}

static bool conflict(const struct file_lock *a, const struct file_lock *b)
{
	return (*a->class == 'F') == (*b->class == 'F') && *b->class != 'L' && *b->class != 'D' &&
	       (a->is_exclusive || b->is_exclusive) && a->first <= b->last && b->first <= a->last;
}

static bool holds_conflicting(const struct search *search, const struct holding *holding,
			      const struct file_lock *wanted)
{
	AUTO_BUFFER struct buffer info = {0};
	bool is_own = holding->process->is.pid == search->waiter->process;
	struct file_lock held;

	if (!proc_fd_info(holding->process->viewer, holding->fd, &info))
		return false;
	buffer_string(&info);
	for (char *rest = info.data, *line; (line = strtok_r(rest, "\n", &rest));) {
		if (strncmp(line, "lock:", strlen("lock:")) != 0 ||
		    !parse_lock(line + strlen("lock:"), &held))
			continue;

		/* A POSIX lock is the process's, and any other that of its open file. */
		bool is_replaced =
			is_own && *held.class == *wanted->class &&
			(*held.class == 'P' || holding->fd == (int)search->call->args[0]);

		if (!is_replaced && conflict(wanted, &held))
			return true;
	}
	return false;
}

/* The kernel's list names whoever took a lock, even if its files are closed to us. */
static void add_hidden_takers(struct search *search, struct resource *resource,
			      const struct statx *file, const struct file_lock *wanted)
{
	AUTO_BUFFER struct buffer table = {0};
	AUTO_BUFFER struct buffer inode = {0};
	struct file_lock held;

	proc_read_locks(&table);
	buffer_string(&table);
	buffer_printf(&inode, ":%llu ", (unsigned long long)file->stx_ino);
	for (char *rest = table.data, *line; (line = strtok_r(rest, "\n", &rest));) {
		if (!strstr(line, buffer_string(&inode)) || strstr(line, "->") ||
		    !parse_lock(line, &held) || !conflict(wanted, &held))
			continue;

		const struct census_process *taker =
			census_process(search->census, proc_tid_of(held.pid));

		if (taker && taker->hides_files)
			resource_add_holder(search, resource, taker->is.pid);
	}
}

void find_file_lock(struct search *search)
{
	AUTO_BUFFER struct buffer link = {0};
	AUTO_BUFFER struct buffer detail = {0};
	int fd = (int)search->call->args[0];
	struct file_lock wanted;
	struct statx file;

	if (!read_request(search, &wanted) || !proc_fd_path(search->waiter->tid, fd, &link) ||
	    !proc_fd_status(search->waiter->tid, fd, &file))
		return;
	buffer_printf(&detail, "%s, %s",
		      *wanted.class == 'F'   ? "flock"
		      : *wanted.class == 'P' ? "POSIX"
					     : "OFD",
		      wanted.is_exclusive ? "exclusive" : "shared");

	struct resource *resource = search_add(search, RESOURCE_FILE_LOCK, fd, buffer_string(&link),
					       buffer_string(&detail));

	for (struct holding *each = census_files_like(search->census, buffer_string(&link)); each;
	     each = each->next) {
		if (holds_conflicting(search, each, &wanted) && holding_is_file(each, &file))
			resource_add_holder(search, resource, each->process->is.pid);
	}
	add_hidden_takers(search, resource, &file, &wanted);
	resource_note_unseen_holders(search, resource, geteuid());
}
