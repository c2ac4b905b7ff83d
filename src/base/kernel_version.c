#include "base/kernel_version.h"

#include <stdlib.h>
#include <sys/utsname.h>

const char *kernel_release(void)
{
	static struct utsname system;

	uname(&system);
	return system.release;
}

bool kernel_is_at_least(long major, long minor)
{
	char *rest;
	long first = strtol(kernel_release(), &rest, 10);

	return first > major ||
	       (first == major && strtol(rest + (*rest == '.'), NULL, 10) >= minor);
}
