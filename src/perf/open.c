#include "perf/open.h"

#include "base/files.h"
#include "proc/entry.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* The highest kernel.perf_event_paranoid at which a user may watch their own programs. */
#define PARANOIA_LIMIT 2
/* PERF_FORMAT_LOST, which older headers lack. */
#define FORMAT_LOST (1U << 4)

static int open_exactly(struct perf_event_attr *attr, pid_t tid)
{
	long fd = syscall(SYS_perf_event_open, attr, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? -errno : (int)fd;
}

int perf_open(const struct perf_event_attr *wanted, pid_t tid)
{
	struct perf_event_attr attr = *wanted;

	attr.size = sizeof attr;
	attr.sample_type |= PERF_SAMPLE_TIME;
	attr.sample_id_all = 1;
	attr.use_clockid = 1;
	attr.clockid = CLOCK_MONOTONIC;
	attr.exclude_kernel = attr.exclude_hv = attr.exclude_callchain_kernel = 1;
	attr.read_format = FORMAT_LOST;

	int fd = open_exactly(&attr, tid);
	if (fd != -EINVAL)
		return fd;
	attr.read_format = 0;
	return open_exactly(&attr, tid);
}

int perf_probe(const struct perf_event_attr *wanted)
{
	struct perf_event_attr attr = *wanted;

	attr.disabled = 1;

	AUTO_CLOSE int fd = perf_open(&attr, 0);
	return fd < 0 ? fd : 0;
}

bool perf_has_ended(int fd)
{
	struct pollfd state = {.fd = fd};

	return poll(&state, 1, 0) != 0;
}

uint64_t perf_count_lost(int fd)
{
	struct {
		uint64_t value, lost;
	} counts;

	return read(fd, &counts, sizeof counts) == sizeof counts ? counts.lost : 0;
}

void perf_explain_refusal(struct buffer *text, int error)
{
	long paranoia = proc_kernel_setting("perf_event_paranoid", LONG_MIN);
	bool is_known = paranoia != LONG_MIN;
	bool denied = error == EACCES || error == EPERM;

	if (error == EACCES && paranoia > PARANOIA_LIMIT)
		buffer_printf(text, "kernel.perf_event_paranoid is %ld, and must be %d or less",
			      paranoia, PARANOIA_LIMIT);
	else if (error == ENOSYS && !is_known)
		buffer_add_text(text, "the kernel was built without CONFIG_PERF_EVENTS");
	else if (denied || error == ENOSYS)
		buffer_printf(text, "%s forbids perf_event_open (%s)",
			      prctl(PR_GET_SECCOMP) > 0 ? "a seccomp filter, such as a container's,"
							: "a security module, such as SELinux,",
			      strerror(error));
	else
		buffer_printf(text, "perf_event_open: %s", strerror(error));
	if ((denied || error == ENOSYS) && is_known && paranoia <= PARANOIA_LIMIT)
		buffer_printf(text, ", though kernel.perf_event_paranoid is %ld", paranoia);
}
