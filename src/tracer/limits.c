#include "tracer/limits.h"

#include <sys/resource.h>
#include <unistd.h>

#define RESERVED_DESCRIPTORS 32

static void raise_to_maximum(int resource)
{
	struct rlimit limit;

	if (getrlimit(resource, &limit) == 0) {
		limit.rlim_cur = limit.rlim_max;
		setrlimit(resource, &limit);
	}
}

void limits_raise(void)
{
	raise_to_maximum(RLIMIT_NOFILE);
	raise_to_maximum(RLIMIT_MEMLOCK);
}

int descriptor_keep_if_spare(int fd)
{
	if (fd < (getdtablesize() - RESERVED_DESCRIPTORS) / 2)
		return fd;
	close(fd);
	return -1;
}
