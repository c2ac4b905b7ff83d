/* A library with a marker that has a semaphore, and that its constructor reaches. */
#define _SDT_HAS_SEMAPHORES                                                                        \
	1 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)                      \
	   */
#include <sys/sdt.h>

/* In .bss, which the loader clears after it has mapped the code. */
__attribute__((visibility("hidden"))) volatile unsigned short library_hit_semaphore;

void library_hit(int number)
{
	if (library_hit_semaphore)
		DTRACE_PROBE1(library, hit, number);
}

__attribute__((constructor)) static void begin(void)
{
	library_hit(0);
}
