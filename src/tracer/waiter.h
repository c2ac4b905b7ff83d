/* Waiting for stops: quickly while they come quickly, and at no cost while they do not. */
#pragma once

#include "base/map.h"

#include <stdbool.h>
#include <sys/types.h>

#define RECENT_TASK_COUNT 8

struct wait_result {
	pid_t tid;
	int status;
	uint64_t monotonic_ns;
	uint64_t system_ns;
};

struct waiter {
	bool measures_system_time;

	unsigned poll_debt; /* Grows when polling fails, shrinks when it works. */
	uint64_t polls_skipped;

	/* Among many tasks: those that are likely to stop next, or 0. */
	pid_t recent[RECENT_TASK_COUNT];
	size_t next_recent;
	uint64_t scan_ns; /* What it takes the kernel to look at them all. */
	uint64_t next_scan_ns;

	struct wait_result *results;
	size_t count;
	size_t capacity;
};

void waiter_init(struct waiter *waiter, bool measures_system_time);
void waiter_release(struct waiter *waiter);

/* A hint that TID will soon stop. */
void waiter_expect(struct waiter *waiter, pid_t tid);

/*
 * Fills waiter->results with stops of TASKS, a map of struct task, or of their new children.
 * Returns 0, -EINTR, or -ECHILD if there is nobody to wait for.
 */
int waiter_collect(struct waiter *waiter, const struct map *tasks);
/* The same without waiting. */
int waiter_look(struct waiter *waiter, const struct map *tasks);
