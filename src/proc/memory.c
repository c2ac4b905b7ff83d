#include "proc/memory.h"

#include "base/macros.h"

#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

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

size_t remote_read(pid_t tid, remote_ptr address, void *into, size_t length)
{
	struct iovec local = {into, length};
	struct iovec remote = {(void *)address, length}; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t count = process_vm_readv(tid, &local, 1, &remote, 1, 0);

	if (count >= 0)
		return (size_t)count;
	/* Containers may allow ptrace and still forbid process_vm_readv. */
	return errno == ENOSYS || errno == EPERM ? read_by_words(tid, address, into, length) : 0;
}

bool remote_write(pid_t tid, remote_ptr address, const void *data, size_t length)
{
	struct iovec local = {(void *)data, length};
	struct iovec remote = {(void *)address, length}; /* NOLINT(performance-no-int-to-ptr) */
	ssize_t count = process_vm_writev(tid, &local, 1, &remote, 1, 0);

	for (size_t done = count > 0 ? (size_t)count : 0; done < length;) {
		size_t skip = (address + done) % sizeof(long);
		size_t part = min_u64(sizeof(long) - skip, length - done);
		long word;

		if (!peek(tid, address + done - skip, &word))
			return false;
		memcpy((char *)&word + skip, (const char *)data + done, part);
		if (ptrace(PTRACE_POKEDATA, tid, address + done - skip, word) < 0)
			return false;
		done += part;
	}
	return true;
}
