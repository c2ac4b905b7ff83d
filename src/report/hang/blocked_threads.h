/* What each thread was last seen doing. */
#pragma once

#include "base/map.h"
#include "report/format.h"
#include "report/stacks.h"

/* Why a lock's holder is none of the threads. */
enum absence {
	HOLDER_PRESENT, /* Or not known. */
	HOLDER_EXITED,
	HOLDER_UNSEEN, /* It may be in another process. */
};

struct blocked_thread {
	pid_t tid;
	pid_t process;
	char *name; /* NULL if unknown. */
	char state; /* FACT_THREAD_STATE; 0 unless it comes from a snapshot. */
	bool ended; /* With its process, in the call. */
	bool in_call;
	uint64_t entered_ns;
	struct buffer call; /* Decoded: text, or the members of a JSON object. */
	struct kept_stack stack;

	bool has_lock;
	struct lock_wait lock;
	uint64_t holder_seen_ns;
	remote_ptr futex_word;
	bool timed;
	bool lock_is_private;

	/* See wait_graph.h. */
	struct blocked_thread *awaited;
	enum absence absence;
	const struct blocked_thread *reached_from;
	bool starts_cycle;

	/* The call has ended as one to be restarted, and still counts if this signal kills. */
	bool interrupted;
	int last_signal;

	struct decoder *decoder;
	struct decode_options options;
};

/* Set the first three, and leave the rest zero. */
struct blocked_threads {
	const struct trace_format *format;
	bool as_json;
	bool lacks_wakeups; /* A lock may have changed hands without an event. */
	struct map by_tid;  /* Unlike the dispatcher's, it keeps those that ended in a call. */
};

void blocked_threads_accept(struct blocked_threads *threads, const struct event *event);
/* By process and tid; NULL-terminated and to be freed. */
struct blocked_thread **blocked_threads_sorted(const struct blocked_threads *threads);
void blocked_threads_release(struct blocked_threads *threads);

/* A word for its state: "blocked", "running", "stopped", "uninterruptible", "ended", "unknown". */
const char *blocked_thread_state(const struct blocked_thread *thread);
