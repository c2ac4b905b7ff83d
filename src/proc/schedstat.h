/* /proc/TID/schedstat, read often. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Totals of a thread's life. They are exact only while it is off its CPU. */
struct schedstat {
	uint64_t cpu_ns, runq_ns;
	uint64_t turns; /* How often it has been given a CPU. */
};

/* All zero to begin with. */
struct schedstat_file {
	pid_t tid; /* Whose file is open, or 0. */
	int fd;
};

/* Returns 0 or a negative errno value; ENODATA if the kernel does not keep these counts. */
int schedstat_read(struct schedstat_file *file, pid_t tid, struct schedstat *stat);
void schedstat_close(struct schedstat_file *file);
