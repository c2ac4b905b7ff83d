/*
 * An exhibit is a thread that blocks for good on a lock whose kind and holder are known. The
 * program prints a line for each, then "ready", and ends when its input does:
 *
 *	WAITER KIND HOLDER ADDRESS LABEL
 *
 * HOLDER is 0 if there is none, and ADDRESS is 0 if the program does not know it.
 */
#ifndef UTRACE_PROBES_ZOO_H
#define UTRACE_PROBES_ZOO_H

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* So that what comes before it is no tail call. */
#define NEVER_RETURNS() _exit(3)

#define WAITER(name, ...)                                                                          \
	static void name(void)                                                                     \
	{                                                                                          \
		__VA_ARGS__;                                                                       \
		NEVER_RETURNS();                                                                   \
	}

struct exhibit {
	void (*wait)(void);
	pid_t tid;
};

static inline pid_t own_tid(void)
{
	return (pid_t)syscall(SYS_gettid);
}

/* Neither this nor the next uses a lock of the C library: exhibits hold some. */
static inline int is_in_futex(pid_t tid)
{
	char text[64] = {0};

	snprintf(text, sizeof text, "/proc/self/task/%d/syscall", tid);
	int fd = open(text, O_RDONLY);
	if (read(fd, text, sizeof text - 1) < 0)
		_exit(4);
	close(fd);
	return strtol(text, NULL, 10) == SYS_futex;
}

static inline void announce(pid_t tid, const char *kind, pid_t holder, const void *address,
			    const char *label)
{
	char line[160];
	int length = snprintf(line, sizeof line, "%d %s %d %lu %s\n", tid, kind, holder,
			      (unsigned long)address, label);

	while (!is_in_futex(tid))
		sched_yield();
	if (write(STDOUT_FILENO, line, (size_t)length) != length)
		_exit(4);
}

static inline void *run_exhibit(void *argument)
{
	struct exhibit *exhibit = (struct exhibit *)argument;
	void (*wait)(void) = exhibit->wait;

	__atomic_store_n(&exhibit->tid, own_tid(), __ATOMIC_RELEASE);
	wait();
	NEVER_RETURNS();
}

static inline pid_t start_waiter(void (*wait)(void))
{
	struct exhibit exhibit = {wait, 0};
	pthread_t thread;

	if (pthread_create(&thread, NULL, run_exhibit, &exhibit))
		_exit(4);
	while (!__atomic_load_n(&exhibit.tid, __ATOMIC_ACQUIRE))
		sched_yield();
	return exhibit.tid;
}

#define EXHIBIT(wait, kind, holder, address)                                                       \
	announce(start_waiter(wait), kind, holder, address, #wait)

__attribute__((noreturn)) static inline void stay(void)
{
	for (;;)
		pause();
}

__attribute__((noreturn)) static inline void stay_open(void)
{
	char byte;

	_exit(write(STDOUT_FILENO, "ready\n", 6) < 0 || read(STDIN_FILENO, &byte, 1) < 0);
}

#endif
