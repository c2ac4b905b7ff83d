/*
 * Finishing a transfer that tracing has cut short.
 *
 * The kernel drops an ignored signal unless its target is traced. For a traced task it ends a
 * blocked write, which then returns the bytes so far; programs that never see that untraced lose
 * the rest. So the task is made to move the rest, piece by piece, before its call returns the sum.
 *
 * The task runs with registers of ours meanwhile, and could not go on if we were killed. So this is
 * only for tasks that could not do so anyway: under the filter, or with markers. A snapshot
 * uses it too, for the moment in which it has met a running write.
 */
#pragma once

#include "tracer/stop.h"
#include "tracer/task.h"

/* At the stop for SIGNAL (0 for ours), with CALL about to return. Does nothing unless it was cut.
 */
void transfer_continue(struct task *task, const struct call *call, int signal);

/*
 * At each stop while task->transfer is set. True if the stop was the transfer's own. Otherwise the
 * task has its registers back, and the sum so far as its result.
 */
bool transfer_take_stop(struct task *task, const struct stop *stop);
