#include "base/rlimits.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define RESERVED_DESCRIPTORS 32
#define MOST_SPARE_DESCRIPTORS 4096

static void raise_to_maximum(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

static int spare_descriptor_limit(void)
{
	int half = (getdtablesize() - RESERVED_DESCRIPTORS) / 2;

	return half < MOST_SPARE_DESCRIPTORS ? half : MOST_SPARE_DESCRIPTORS;
}

void limits_raise(void)
{
	raise_to_maximum(RLIMIT_NOFILE);
	raise_to_maximum(RLIMIT_MEMLOCK);

	/* Once we have a second thread, each growth of the table stalls us for milliseconds. */
	int high = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, spare_descriptor_limit());
	close_variable(&high);
}

int descriptor_keep_if_spare(int fd)
{
	if (fd < spare_descriptor_limit())
		return fd;
	close(fd);
	return -1;
}
