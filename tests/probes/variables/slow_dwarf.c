/* A program that waits until there is a file "stop", and a library that stalls utrace's reading. */
#include "expect.h"

#ifdef LIBRARY
#include <dlfcn.h>

void *dwarf_begin_elf(void *elf, int command, void *group);

void *dwarf_begin_elf(void *elf, int command, void *group)
{
	void *(*real)(void *, int, void *) = dlsym(RTLD_NEXT, "dwarf_begin_elf");

	while (syscall(SYS_gettid) != getpid() && access("go", F_OK) != 0)
		continue;
	return real(elf, command, group);
}
#else
pthread_mutex_t locks[2];

int main(void)
{
	while (access("stop", F_OK) != 0) {
		wait_for_mutex(&locks[1]);
		usleep(1000);
	}
	return 0;
}
#endif
