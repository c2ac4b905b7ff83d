#include "proc/memory.h"

#include "base/background_job.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/macros.h"
#include "base/memory.h"
#include "proc/residency.h"
#include "proc/stall.h"
#include "proc/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <unistd.h>

#define PIECE_LIMIT 64

static bool peek(pid_t tid, remote_ptr address, long *word)
{
	errno = 0;
	*word = ptrace(PTRACE_PEEKDATA, tid, address, NULL);
	return errno == 0;
}

static size_t read_by_words(pid_t tid, remote_ptr address, char *into, size_t length)
{
	size_t done = 0;

	while (done < length) {
		size_t skip = (address + done) % sizeof(long);
		size_t part = min_u64(sizeof(long) - skip, length - done);
		long word;

		if (!peek(tid, address + done - skip, &word))
			break;
		memcpy(into + done, (char *)&word + skip, part);
		done += part;
	}
	return done;
}

bool remote_memory_is_closed(pid_t tid)
{
	static bool has_said_so;
	AUTO_CLOSE int memory = proc_open(tid, "maps", O_RDONLY);

	/* The files of a thread that is ending are closed too. */
	if (memory >= 0 || errno != EACCES || proc_status_number(tid, "VmSize") < 0)
		return false;
	if (!has_said_so)
		say("the memory of process %d cannot be read, so its strings, structs, paths and "
		    "stacks are missing: its program is unreadable or privileged, or it has made "
		    "itself undumpable; run as root",
		    tid);
	has_said_so = true;
	return true;
}

/* Returns a negative errno value if it reads nothing. */
static ssize_t copy_from(pid_t tid, remote_ptr address, void *into, size_t length)
{
	struct iovec local = {into, length};
	struct iovec remote = {(void *)address, length}; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t count = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	return count < 0 ? -errno : count;
}

/* A read that waits for a page can be killed but not interrupted, so it gets a thread. */
struct slow_read {
	struct awaited_work work;
	struct background_job job;
	struct slow_read *next_stalled;
	pid_t tid;
	remote_ptr address;
	size_t length;
	ssize_t count;
	char bytes[];
};

static void read_slowly(void *argument)
{
	struct slow_read *read = argument;

	read->work.worker = gettid();
	read->count = copy_from(read->tid, read->address, read->bytes, read->length);
}

static bool read_ends_within(struct awaited_work *work, uint64_t ns)
{
	return background_job_await(&CONTAINER_OF(work, struct slow_read, work)->job,
				    clock_ns(CLOCK_MONOTONIC) + ns);
}

/* A place of its own, since the cached pages of a mount that has stalled can still be read. */
static uint64_t pages_of(dev_t device)
{
	return ~(uint64_t)device;
}

static ssize_t copy_unless_stalled(pid_t tid, remote_ptr address, void *into, size_t length,
				   dev_t device)
{
	/* Their threads may yet write to them. */
	static struct slow_read *stalled;
	struct slow_read *read = xcalloc(1, sizeof *read + length);

	*read = (struct slow_read){
		.work = {.ends_within = read_ends_within, .place = pages_of(device)},
		.next_stalled = stalled,
		.tid = tid,
		.address = address,
		.length = length};
	background_job_start(&read->job, read_slowly, read);
	if (!stall_await(&read->work)) {
		if (!stalled)
			say("some memory of process %d cannot be read: the file system that it is "
			    "mapped from does not answer",
			    tid);
		stalled = read;
		return -ETIMEDOUT;
	}

	ssize_t count = read->count;
	if (count > 0)
		memcpy(into, read->bytes, (size_t)count);
	free(read);
	return count;
}

size_t remote_read_pieces(pid_t tid, const remote_ptr *addresses, size_t count, size_t size,
			  void *into)
{
	struct iovec remote[PIECE_LIMIT];
	size_t asked = 0;

	for (; asked < min_u64(count, PIECE_LIMIT) &&
	       resident_length(tid, addresses[asked], size) == size;
	     asked++)
		remote[asked] = (struct iovec){(void *)addresses[asked],
					       size}; /* NOLINT(performance-no-int-to-ptr) */

	ssize_t length =
		process_vm_readv(tid, &(struct iovec){into, asked * size}, 1, remote, asked, 0);

	return length < 0 ? 0 : (size_t)length / size;
}

size_t remote_read(pid_t tid, remote_ptr address, void *into, size_t length)
{
	dev_t server = residency_server_needed(tid, address, length);
	ssize_t count = -ETIMEDOUT;

	if (!server)
		count = copy_from(tid, address, into, length);
	else if (!stall_is_recent(pages_of(server)))
		count = copy_unless_stalled(tid, address, into, length, server);
	if (count == -ETIMEDOUT)
		count = copy_from(tid, address, into, resident_length(tid, address, length));
	if (count != -ENOSYS && count != -EPERM)
		return count < 0 ? 0 : (size_t)count;

	/* Containers may allow ptrace and still forbid process_vm_readv. */
	size_t done = read_by_words(tid, address, into, length);
	if (!done)
		remote_memory_is_closed(tid);
	return done;
}

size_t remote_write_some(pid_t tid, remote_ptr address, const void *data, size_t length)
{
	struct iovec local = {(void *)data, length};
	struct iovec remote = {(void *)address, length}; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t count = process_vm_writev(tid, &local, 1, &remote, 1, 0);

	for (size_t done = count > 0 ? (size_t)count : 0; done < length;) {
		size_t skip = (address + done) % sizeof(long);
		size_t part = min_u64(sizeof(long) - skip, length - done);
		long word;

		if (!peek(tid, address + done - skip, &word))
			return done;
		memcpy((char *)&word + skip, (const char *)data + done, part);
		if (ptrace(PTRACE_POKEDATA, tid, address + done - skip, word) < 0)
			return done;
		done += part;
	}
	return length;
}

static size_t read_as_source(struct source *source, remote_ptr address, void *into, size_t length)
{
	return remote_read(CONTAINER_OF(source, struct remote_source, source)->tid, address, into,
			   length);
}

struct remote_source remote_source_of(pid_t tid)
{
	struct remote_source remote = {empty_source, tid};

	remote.source.read = read_as_source;
	return remote;
}
