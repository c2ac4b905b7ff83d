/* Usage: getppid_loop CALLS [FRAMES]. FRAMES is the depth of the stack at each call. */
#include "probe.h"

/* getppid, main, and the three frames that glibc has below main. */
#define OTHER_FRAMES 5

static __attribute__((noinline)) void loop_at_depth(long calls, long depth)
{
	if (depth > 1) {
		loop_at_depth(calls, depth - 1);
	} else {
		for (long i = 0; i < calls; i++)
			getppid();
	}
	__asm__ volatile(""); /* A tail call would leave no frame. */
}

int main(int argc, char **argv)
{
	REQUIRE(argc >= 2);
	loop_at_depth(atol(argv[1]), argc > 2 ? atol(argv[2]) - OTHER_FRAMES : 1);
	return 0;
}
