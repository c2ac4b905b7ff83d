/* What the files behind markers.h know of the run and of each task. */
#ifndef UTRACE_TRACER_MARKED_TASK_H
#define UTRACE_TRACER_MARKED_TASK_H

#include "tracer/marker_calls.h"
#include "tracer/patches.h"
#include "tracer/tasks.h"
#include "tracer/trap_signal.h"

struct markers {
	struct sdt_catalog catalog;
	bool has_all_threads; /* Of the processes that -p names. */
};

struct marked_task {
	struct patches *patches;
	struct trap_state trap;
	pid_t process;               /* 0 until it is needed. */
	bool awaits_exit;            /* Of the running call, which changes mappings or signals. */
	struct address_range loaded; /* The code that it has mapped, while is_loading_code. */
	bool is_guest;               /* Another process in the same memory, as after vfork. */
	bool leaves_by_exec;
	bool hold_is_due, held_for_scan;
	bool was_halted;     /* Interrupted, so that another thread could take a SIGTRAP. */
	bool awaits_handler; /* It takes a SIGTRAP, and nothing else may happen until it has. */
};

/* False once markers can do nothing more to it: its calls and SIGTRAP are then not tracked. */
static inline bool marked_task_is_watched(const struct marked_task *marked)
{
	return !marked->patches->undone || marked->patches->sites.count ||
	       marked->trap.repair_is_due;
}

/*
 * For a task at its first stop, whose parent has not reported it or never will. Only one that is
 * interrupted or group-stopped can wait for its parent.
 */
void marked_task_meet(struct tasks *tasks, struct task *task, bool is_interrupted);
void marked_task_exec(struct tasks *tasks, struct task *task);
/* So that no marker goes by after the user has been told that we are attached. */
void marked_task_hold_for_scan(struct tasks *tasks, struct task *task, const struct stop *stop);
/* Patches a process that -p names, once that is safe. */
void marked_task_scan_if_ready(struct tasks *tasks, struct task *task);
/* Restores its memory, for all who share it. REASON is told, unless it is NULL. */
void marked_task_unpatch(struct tasks *tasks, struct task *task, const char *reason);

#endif
