/* Makes each request that the command line gives, with every kind of argument and no descriptor. */
#include "probe.h"

#define ROOM 1024

int main(int argc, char **argv)
{
	uint32_t *counting = edge_alloc(ROOM);
	void *zeros = edge_alloc(ROOM);
	void *pattern = fill_pattern(edge_alloc(ROOM), ROOM);
	void *ones = memset(edge_alloc(ROOM), 0xff, ROOM);
	const void *arguments[] = {
		counting, zeros, pattern, ones, NULL, BAD_POINTER, (char *)zeros + ROOM - 1,
	};

	for (size_t i = 0; i < ROOM / sizeof *counting; i++)
		counting[i] = (uint32_t)i + 1;

	probe_begin();
	for (int i = 1; i < argc; i++) {
		unsigned long request = strtoul(argv[i], NULL, 0);

		for (size_t j = 0; j < COUNT_OF(arguments); j++)
			raw(SYS_ioctl, -1, request, arguments[j]);
		raw(SYS_ioctl, -1, DIRTY(request), DIRTY(1));
	}
	probe_end();
	return 0;
}
