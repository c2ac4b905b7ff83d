/*
 * The observer that keeps the seccomp filter out of sight. A filter is inherited and cannot be
 * removed, so a few things that a program may do need our help, besides those of hidden.h:
 *
 * - A filter of its own can outrank ours and hide calls. That task then stops on every call.
 * - The kernel refuses strict mode, so we enforce it ourselves (strict_mode.h).
 * - A task that a debugger wants must do without us (handover.h).
 * - A hidden child's setuid program gains nothing. Only --seccomp-bpf gets there, and is told.
 */
#pragma once

#include "tracer/tasks.h"

struct filter_observer {
	struct observer observer;
	struct syscall_set stopping; /* The selected calls, and those that other observers need. */
	uint64_t late_due;           /* See late_filter.h: at that many unselected stops, or 0. */
	bool any_own_filter;
	bool has_warned;
};

/* Unless it IS_LATE, the launcher loads the filter. */
void filter_observer_add(struct filter_observer *filter, struct tasks *tasks,
			 const struct syscall_set *stopping, bool is_late);
