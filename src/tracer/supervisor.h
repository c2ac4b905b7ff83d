/* The tasks' lives: takes classified stops, tells the sink, and resumes. It never waits. */
#pragma once

#include "tracer/stop.h"
#include "tracer/tasks.h"

void supervisor_handle(struct tasks *tasks, struct stop *stop);

/*
 * Stops showing every task. Those under the filter stay, hidden; the others are detached at their
 * next stop, and are awaited until then. With --kill-on-exit they are killed instead.
 */
void supervisor_let_go(struct tasks *tasks);

/*
 * Gives up on the tasks that are still awaited. With --kill-on-exit they are killed; otherwise the
 * kernel detaches them when we exit.
 */
void supervisor_abandon(struct tasks *tasks);

/* Resumes the tasks whose delay is over or whose reader is back. Returns the next end, or 0. */
uint64_t supervisor_end_delays(struct tasks *tasks, uint64_t now_ns);
