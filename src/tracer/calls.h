/* A task's way through one syscall. */
#pragma once

#include "tracer/tasks.h"

/* For STOP_CALL_ENTRY and STOP_CALL_FILTERED. */
void call_enter(struct tasks *tasks, struct task *task, const struct stop *stop);
/* The same for a task that is about to be detached: nothing is shown or injected. */
void call_enter_unseen(struct tasks *tasks, struct task *task, const struct stop *stop);
void call_return(struct tasks *tasks, struct task *task, const struct stop *stop);

/* Ends the events of a call whose result will not be seen. STOP may be NULL. */
void call_cut_short(struct tasks *tasks, struct task *task, const struct stop *stop,
		    enum call_state state);
