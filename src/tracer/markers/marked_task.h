/* What the files behind markers.h know of the run and of each task. */
#pragma once

#include "tracer/markers/patches.h"
#include "tracer/markers/sigtrap.h"
#include "tracer/tasks.h"

struct markers {
	struct observer observer;
	struct tasks *tasks;
	struct sdt_catalog catalog;
	bool has_scanned; /* The processes that -p names. */
};

struct marked_task {
	struct patches *patches;
	struct trap_state trap;
	pid_t process;               /* 0 until it is needed. */
	bool awaits_exit;            /* Of the running call, which changes mappings or signals. */
	struct address_range loaded; /* The code that it has mapped, while is_loading_code. */
	bool is_guest;               /* Another process in the same memory, as after vfork. */
	bool is_loading_code;
	bool leaves_by_exec;
	bool hold_is_due, held_for_scan;
	bool was_halted;     /* Interrupted, so that another thread could take a SIGTRAP. */
	bool awaits_handler; /* It takes a SIGTRAP, and nothing else may happen until it has. */
};

/* NULL until it has been met. */
static inline struct marked_task *marked_of(const struct markers *markers, const struct task *task)
{
	return task->slots[markers->observer.slot];
}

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
void marked_task_meet(struct markers *markers, struct task *task, bool is_interrupted);
void marked_task_inherit(struct markers *markers, struct task *parent, struct task *child);
void marked_task_forget(struct markers *markers, struct task *task);
void marked_task_exec(struct markers *markers, struct task *task);
/* So that no marker goes by after the user has been told that we are attached. */
void marked_task_hold_for_scan(struct markers *markers, struct task *task, const struct stop *stop);
/* Patches a process that -p names, once that is safe. */
void marked_task_scan_if_ready(struct markers *markers, struct task *task);
/* Restores its memory, for all who share it. REASON is told, unless it is NULL. */
void marked_task_unpatch(struct markers *markers, struct task *task, const char *reason);

/* Every thread of the processes that -p names is ours, and has stopped. */
void markers_scan_attached(struct markers *markers);
/* Restores all memory, for good. */
void markers_unpatch_all(struct markers *markers);
