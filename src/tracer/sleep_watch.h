/*
 * Since when a task has been asleep, in a call that the filter let through unseen.
 *
 * restart.h needs that for a time-out. Stopping at each timed wait would cost the program dearly,
 * so the kernel's count of each task's sleeps is read now and then instead.
 */
#pragma once

#include "tracer/tasks.h"

/* Returns when to call again, or 0. */
uint64_t sleep_watch_look(struct tasks *tasks, uint64_t now_ns);

/* For a task that has just been woken and stopped: a moment at which it slept, or else NOW_NS. */
uint64_t sleep_watch_start(const struct task *task, uint64_t now_ns);
