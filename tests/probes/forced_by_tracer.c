/*
 * Preloaded into utrace: as on a kernel with proc_mem.force_override=ptrace, /proc/TID/mem writes
 * single bytes, which are code, only while that very thread lives.
 */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static int thread_has_ended(int fd)
{
	char link[64], target[64] = {0}, state = 'Z';

	snprintf(link, sizeof link, "/proc/self/fd/%d", fd);

	char *name = readlink(link, target, sizeof target - 8) > 0 ? strstr(target, "/mem") : NULL;
	if (!name)
		return 0;
	memcpy(name, "/stat", sizeof "/stat");

	FILE *file = fopen(target, "r");
	if (file) {
		state = fscanf(file, "%*s %*s %c", &state) == 1 ? state : 'Z';
		fclose(file);
	}
	return state == 'Z';
}

/* NOLINTNEXTLINE(readability-inconsistent-*) */
ssize_t pwrite(int fd, const void *data, size_t length, off_t offset)
{
	if (length == 1 && thread_has_ended(fd)) {
		errno = EIO;
		return -1;
	}
	return syscall(SYS_pwrite64, fd, data, length, offset);
}
