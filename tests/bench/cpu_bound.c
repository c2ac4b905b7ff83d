/* Computes for a number of rounds, some calls deep, and makes no system call meanwhile. */
#include <stdint.h>
#include <stdlib.h>

#define DEPTH 20

static volatile uint64_t state = 1;

/* NOLINTNEXTLINE(misc-no-recursion) */
__attribute__((noinline)) static void descend(int depth)
{
	if (depth) {
		descend(depth - 1);
		state++;
		return;
	}
	for (int i = 0; i < 100000; i++)
		state = state * 6364136223846793005U + 1;
}

int main(int argc, char **argv)
{
	for (long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 0; rounds > 0; rounds--)
		descend(DEPTH);
	return 0;
}
