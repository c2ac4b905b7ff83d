/* The SIGTRAPs of a task with markers: those of our breakpoints vanish, and its own reach it. */
#pragma once

#include "tracer/markers/marked_task.h"

/* NULL unless STOP is for a breakpoint of ours. */
const struct patch_site *traps_find_site(const struct marked_task *marked, const struct stop *stop);
void traps_pass_breakpoint(struct markers *markers, struct task *task, const struct stop *stop);
/* A task that was stopped between its trap and the signal must not leave with that. */
void traps_take_pending(struct markers *markers, struct task *task);

void traps_deliver_own(struct markers *markers, struct task *task, const struct stop *stop);
/* Learns or repairs SIGTRAP's action, if that is due and STOP allows it. */
void traps_tend_action(struct markers *markers, struct task *task, const struct stop *stop);
