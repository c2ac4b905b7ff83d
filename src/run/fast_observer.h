/*
 * --fast: the supervisor follows the tasks' lives and signals, and BPF captures their calls.
 *
 * At each stop the ring is read up to that moment, so the two kinds of event stay in order. That is
 * also all that a brake needs, and its signal is then discarded.
 */
#pragma once

#include "bpf/options.h"
#include "tracer/tasks.h"

struct fast_observer *fast_observer_new(struct tasks *tasks, const struct capture_options *options,
					pid_t launcher);

/* After the sink, and before the tasks, whose only observer it is. */
void fast_observer_free(struct fast_observer *fast);
