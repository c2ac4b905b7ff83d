/* Reaches one marker COUNT times, with a little work between, and never reaches another. */
#include <stdlib.h>
#include <sys/sdt.h>

int main(int argc, char **argv)
{
	long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	volatile long sum = 0;

	if (count < 0)
		DTRACE_PROBE(bench, never);
	for (long i = 0; i < count; i++) {
		DTRACE_PROBE2(bench, hit, i, count);
		sum += i;
	}
	return sum < 0;
}
