/* Buffers, paths and structs that are missing, cut short, or end exactly where memory does. */
#include "probe.h"

#include <time.h>

int main(void)
{
	struct timespec *whole = EDGE(struct timespec, .tv_nsec = 1);
	void *half = edge_copy(whole, sizeof *whole / 2);
	char *endless = edge_copy("no end", 6);
	char *path = edge_string("missing");

	probe_begin();
	raw(SYS_write, -1, NULL, 1);
	raw(SYS_write, -1, BAD_POINTER, 1);
	raw(SYS_write, DIRTY(-1), endless, 6);
	raw(SYS_write, -1, endless, 7);
	raw(SYS_chdir, BAD_POINTER);
	raw(SYS_chdir, endless);
	raw(SYS_chdir, path);
	raw(SYS_nanosleep, whole, NULL);
	raw(SYS_nanosleep, half, BAD_POINTER);
	raw(SYS_pwrite64, -1, path, 3, ARG64(0x123456789));
	probe_end();
	return 0;
}
