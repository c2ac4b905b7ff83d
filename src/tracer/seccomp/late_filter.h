/*
 * The filter for a run without -f.
 *
 * Whatever a filtered thread starts inherits the filter, and must then be followed. So it is only
 * for a program that can start no process (imports.h), and only for the thread that is shown.
 * That thread loads it once it has made enough unselected calls to pay for it. The threads that it
 * has started by then are never traced.
 */
#pragma once

#include "tracer/seccomp/filter.h"

void late_filter_put_off(struct filter_observer *filter);
/* At the exit stop of a call, while late_due is set. */
void late_filter_consider(struct filter_observer *filter, struct task *task,
			  const struct stop *stop);
