/* Opening a perf event on one thread, as an ordinary user may. */
#pragma once

#include "base/buffer.h"

#include <linux/perf_event.h>
#include <sys/types.h>

/*
 * Opens WANTED on thread TID, or on the caller if that is 0. It sees user space only, and each of
 * its records has a time of CLOCK_MONOTONIC. Returns an fd or a negative errno value.
 */
int perf_open(const struct perf_event_attr *wanted, pid_t tid);

/* 0 if this process may open WANTED at all, or a negative errno value. */
int perf_probe(const struct perf_event_attr *wanted);

/* The kernel ends a thread's events when it exits, and when it runs a setuid program. */
bool perf_has_ended(int fd);

/* How many records the kernel has dropped so far; 0 before Linux 6.0, which does not say. */
uint64_t perf_count_lost(int fd);

/* Adds why perf_probe failed with ERROR, a positive errno value: the setting, if it is one. */
void perf_explain_refusal(struct buffer *text, int error);
