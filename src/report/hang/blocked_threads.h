/* What each thread was last seen doing. */
#pragma once

#include "base/map.h"
#include "report/format.h"
#include "report/stacks.h"

struct blocked_process;

enum plight {
	PLIGHT_NONE,  /* It can run, or so can someone who could end its wait. */
	PLIGHT_TIMED, /* Only a time-out or a signal can end its wait. */
	PLIGHT_DEADLOCK,
};

/* Goroutines or tasks that have the same state and stack. */
struct task_group {
	pid_t process;
	bool are_goroutines;
	char *state, *awaited; /* May be NULL. */
	struct kept_stack stack;
	size_t count;
	struct buffer names; /* Each ends in a NUL. */
};

struct blocked_thread {
	pid_t tid;
	pid_t process;
	char *name;       /* NULL if unknown. */
	char *given_name; /* By its language, or NULL. */
	struct buffer command_line;
	bool was_followed; /* Its process was not asked for. */
	char state;        /* FACT_THREAD_STATE; 0 unless it comes from a snapshot. */
	bool ended;        /* With its process, in the call. */
	bool in_call;
	const struct syscall *syscall;
	uint64_t entered_ns;
	struct buffer call; /* Decoded: text, or the members of a JSON object. */
	struct kept_stack stack;

	bool has_lock;
	struct lock_wait lock;
	uint64_t holder_seen_ns;
	remote_ptr futex_word;
	bool timed;
	bool lock_is_private;

	struct resources resources;

	/* See wait_graph.h. */
	struct blocked_process *family;
	struct blocked_thread *awaited; /* The holder of its lock. */
	enum holder_state absence;      /* Why that is none of the threads. */
	bool holds_awaited_lock;
	enum plight plight;
	struct blocked_thread *next_in_cycle;
	const struct blocked_thread *reached_from;
	size_t steps_from_start;
	bool starts_cycle;
	unsigned chain_length; /* Plus one, or 0 until it is known. */

	/* The call has ended as one to be restarted, and still counts if this signal kills. */
	bool interrupted;
	int last_signal;

	struct decoder *decoder;
	struct decode_options options;
};

/* Set the first four, and leave the rest zero. */
struct blocked_threads {
	const struct trace_format *format;
	bool as_json;
	bool is_full;           /* Nothing is folded. */
	bool lacks_wakeups;     /* A lock may have changed hands without an event. */
	struct map by_tid;      /* Unlike the dispatcher's, it keeps those that ended in a call. */
	struct map task_groups; /* By hash. */
	struct buffer groups_in_order;
};

void blocked_threads_accept(struct blocked_threads *threads, const struct event *event);
/* By process and tid; NULL-terminated and to be freed. */
struct blocked_thread **blocked_threads_sorted(const struct blocked_threads *threads);
void blocked_threads_release(struct blocked_threads *threads);

/* A word for its state: "blocked", "running", "stopped", "uninterruptible", "ended", "unknown". */
const char *blocked_thread_state(const struct blocked_thread *thread);
