/* One thread that we are the tracer of. */
#pragma once

#include "base/map.h"
#include "event/event.h"

/*
 *   NEW -> BETWEEN_CALLS <-> IN_CALL
 *               ^  |
 *               |  v
 *           GROUP_STOPPED          and from any of them: EXITING, or gone at once
 */
enum task_state {
	TASK_NEW,           /* Seized or born; its first stop is still to come. */
	TASK_BETWEEN_CALLS, /* Or in a call that the filter let through unseen. */
	TASK_IN_CALL,       /* Its exit stop comes next. */
	TASK_GROUP_STOPPED,
	TASK_EXITING, /* Will not stop again. A leader stays so until its threads have ended. */
};

enum task_role {
	ROLE_LAUNCHER, /* Our own code, between fork and the command's execve. */
	ROLE_SHOWN,
	/* Untraced as far as anyone can tell: followed only for an observer. */
	ROLE_HIDDEN,
};

/* Why a stopped task has not been resumed. */
enum task_hold {
	HOLD_NONE,
	HOLD_DELAY,    /* Until held_until_ns. */
	HOLD_PARENT,   /* The same, or until its parent has reported it. */
	HOLD_HANDOVER, /* It is about to attach to held_for, which we must let go of first. */
	HOLD_OUTPUT,   /* Until the reader of the trace has caught up. */
	HOLD_ORIGIN,   /* New, and its role depends on a parent that has not reported yet. */
};

/* What to do at the next stop that allows it. */
enum task_plan {
	PLAN_STAY,
	PLAN_DETACH,
	PLAN_HAND_OVER,
};

/* A CLONE_UNTRACED flag that we took out, and must put back. */
struct masked_clone {
	bool active;
	enum abi abi;
	remote_ptr address; /* Of clone3's flags; 0 for clone's, which are in a register. */
	uint64_t flags;
};

/* When the first time-out of a restarted call ends. */
struct call_deadline {
	uint64_t ns; /* 0 for none. */
	int64_t result;
};

/*
 * Where calls are forgotten, the registers are the same after a call and after a handler that has
 * returned to it, but the kernel's copy of the first argument is that of the sigreturn.
 */
struct left_call {
	remote_ptr stack_pointer;
	uint64_t number, first_argument;
	bool was_rewound; /* By us, after an EINTR. */
};

/* See sleep_watch.h. */
struct sleep_sighting {
	int64_t count;
	uint64_t seen_ns;
};

/* What observers ask of the coming resumption. */
struct resumption {
	bool sees_every_call;
	bool must_stay;  /* It may not be detached yet. */
	bool runs_alone; /* Nothing else is resumed until it has stopped again. */
};

#define OBSERVER_LIMIT 5

struct task {
	pid_t tid;
	enum task_state state;
	enum task_role role;
	enum task_plan plan;
	enum thread_origin origin;
	pid_t parent; /* 0 if it is not known. */
	enum abi abi;
	bool announced; /* Sinks have heard of it, and must hear of its end. */
	bool awaited;   /* utrace does not return before it ends. */

	struct call call;
	bool call_shown;
	uint64_t call_resumed_ns;
	uint64_t call_system_start_ns;
	bool result_lost;
	const struct syscall *last_syscall; /* For restart_syscall. */
	bool was_attached_in_call; /* Until its next entry, which is that call's restart. */

	char last_name[16]; /* Taken as it exits: /proc has nothing once its end is reported. */
	uint64_t last_cpu_ns;

	enum task_hold hold;
	uint64_t held_until_ns;
	pid_t held_for;
	int resume_signal;

	/* See restart.h. */
	struct call_deadline deadline;
	bool interruption_stands;
	struct left_call left_call;
	bool misses_calls; /* Since the last entry that we saw. */
	struct sleep_sighting sleep;
	struct transfer *transfer; /* See transfer.h. */

	bool has_own_filter; /* A seccomp filter that is not ours, loaded or inherited. */

	/* See hidden.h. */
	bool cannot_hand_over;
	struct masked_clone masked_clone;

	const struct tamper_rule *tamper_rule; /* For the running call. */
	struct map tamper_counts;

	struct resumption resumption;
	void *slots[OBSERVER_LIMIT];
};

static inline void task_note_syscall(struct task *task, const struct syscall *syscall)
{
	if (!task->last_syscall || !syscall_has(syscall, CALL_CONTINUES))
		task->last_syscall = syscall;
}

static inline void task_note_left_call(struct task *task, const struct call *call)
{
	task->left_call =
		(struct left_call){call->stack_pointer, call->number, call->args[0], false};
}
