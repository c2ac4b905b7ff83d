/* A wait status, reduced to one of a few kinds, with what the kernel says about it. */
#pragma once

#include "event/event.h"

enum stop_kind {
	STOP_CALL_ENTRY,
	STOP_CALL_FILTERED, /* A seccomp filter asks for us. Follows CALL_ENTRY if both happen. */
	STOP_CALL_EXIT,
	STOP_SIGNAL,    /* A signal is about to be delivered. */
	STOP_GROUP,     /* Stopped by job control. */
	STOP_INTERRUPT, /* A new task's first stop, PTRACE_INTERRUPT, or the end of a group-stop. */
	STOP_NEW_TASK,  /* In fork, vfork or clone, which has made other_tid. */
	STOP_EXEC,      /* In execve, which thread other_tid called. */
	STOP_EXITING,
	STOP_EXITED,
	STOP_KILLED,
	/* SIGKILL took the task out of its stop before we could look. Its end is still to come. */
	STOP_VANISHED,
};

struct stop {
	enum stop_kind kind;
	pid_t tid;
	uint64_t monotonic_ns;
	uint64_t system_ns; /* The process's CPU time in the kernel so far, if measured. */

	/* Known for the three CALL kinds, SIGNAL and GROUP. */
	enum abi abi;
	remote_ptr instruction_pointer;
	remote_ptr stack_pointer;

	union {
		struct {
			uint64_t number;
			uint64_t args[SYSCALL_MAX_ARGS];
			uint32_t filter_data;
		} entry;
		int64_t result;
		struct {
			int number;
			bool core_dumped;
			uint8_t info[SIGINFO_SIZE];
		} signal;
		pid_t other_tid;
		int exit_status;
		bool was_at_call; /* VANISHED */
	};
};

/* Fills in all but the times. */
void stop_classify(struct stop *stop, pid_t tid, int wait_status);
/* Whether the task is in a stop, be that collected or not. */
bool stop_is_current(pid_t tid);
/* Spins until it is, but not past DEADLINE_NS: a task in an uninterruptible sleep may never be. */
void stop_await(pid_t tid, uint64_t deadline_ns);
uint64_t stop_patience_ends(void);
/* The same as stop_classify for the stop that a task is in. False if it is in none. */
bool stop_classify_current(struct stop *stop, pid_t tid);
const char *stop_kind_name(enum stop_kind kind);

static inline bool stop_is_death(const struct stop *stop)
{
	return stop->kind == STOP_EXITED || stop->kind == STOP_KILLED;
}

static inline bool stop_ends_task(const struct stop *stop)
{
	return stop_is_death(stop) || stop->kind == STOP_VANISHED;
}

static inline bool stop_is_signal(const struct stop *stop, int number)
{
	return stop->kind == STOP_SIGNAL && stop->signal.number == number;
}

static inline bool stop_is_entry(const struct stop *stop)
{
	return stop->kind == STOP_CALL_ENTRY || stop->kind == STOP_CALL_FILTERED;
}
