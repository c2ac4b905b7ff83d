/* Preloaded into utrace: ends it, as ENDING says, in the middle of showing an event. */
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#define WRITES_BEFORE_THE_END 50

ssize_t write(int fd, const void *data, size_t length) /* NOLINT(readability-inconsistent-*) */
{
	static int writes;
	const char *ending = getenv("ENDING");

	if (ending && ++writes == WRITES_BEFORE_THE_END) {
		if (strcmp(ending, "exit") == 0)
			exit(1);
		*(volatile char *)1 = 0;
	}
	return syscall(SYS_write, fd, data, length);
}
