/*
 * Perf events on a set of threads. A stream is one kind of event, with a ring for each thread, and
 * the records of all the rings are handed on in time order.
 *
 * Nothing here uses ptrace. The engine that owns the threads says when they begin and end, and how
 * far its own events have come, so that the two kinds are published in order.
 */
#pragma once

#include "event/publisher.h"
#include "perf/ring.h"

/* The engine keeps the first part up to date. */
struct perf_thread {
	pid_t tid;
	enum abi abi;
	bool is_announced; /* Sinks know of it. */
	bool is_shown;     /* It also runs the program's code, and not our launcher's. */
	bool is_leaving;   /* It is about to be detached. */
	bool is_newborn;   /* It has not run unwatched. */
	bool is_exiting;
	remote_ptr first_sp; /* Its stack reaches at least this high. */

	struct thread_ring *rings;
	struct thread_scheduling *scheduling;
	struct watched_thread *watched;
};

struct perf_watch;

/* One kind of event. Its owner embeds it, and fills in the first part. */
struct perf_stream {
	struct perf_event_attr attr; /* As for perf_open. */
	/* Of a ring. Powers of two: the more threads there are, the less each gets. */
	size_t most_pages, fewest_pages;
	/*
	 * With PERF_SAMPLE_STACK_USER: how many copies a ring should hold, which sets their size.
	 * Such rings are large, so they are replaced by smaller ones as threads come, with a brief
	 * gap.
	 */
	size_t stacks_per_ring;
	enum loss_kind loss_kind;
	bool is_auxiliary; /* It only helps another stream, so its losses make no EVENT_LOSS. */
	/* Its records are printed, so they must not wait for a stop or for the ring to fill. */
	bool is_urgent;
	/* If a thread gets no ring, "OPTION: the reason; CONSEQUENCE" is said once. */
	const char *option, *consequence;
	/* Gets every record but those of losses, which become EVENT_LOSS. */
	void (*take)(struct perf_stream *stream, struct perf_thread *thread,
		     const struct perf_record *record);

	/* These may be NULL. BEGIN is for a stopped thread, and comes again after each execve. */
	void (*begin)(struct perf_stream *stream, struct perf_thread *thread, bool after_exec);
	void (*end)(struct perf_stream *stream, struct perf_thread *thread);
	/* Records after TIME_NS, and up to the present, may have been lost. */
	void (*overflow)(struct perf_stream *stream, struct perf_thread *thread, uint64_t time_ns);
	/* Whether a thread that is not shown gets a ring as well. */
	bool (*wants_hidden)(struct perf_stream *stream, const struct perf_thread *thread);

	struct publisher *publisher;
	size_t index;
	size_t unwatched_count; /* Shown threads that have no ring. */
	uint64_t gap_ns;        /* No ring has overflowed, and no such thread has ended, since. */
	bool has_warned;
};

struct perf_watch *perf_watch_new(struct publisher *publisher);
/* After every thread has ended. */
void perf_watch_free(struct perf_watch *watch);
/* Before the first thread begins. STREAM must last as long as WATCH. */
void perf_watch_add(struct perf_watch *watch, struct perf_stream *stream);

/* COMING more threads are known to follow, and need their share of memory. */
void perf_watch_begin(struct perf_watch *watch, struct perf_thread *thread, size_t coming);
void perf_watch_note_exec(struct perf_watch *watch, struct perf_thread *thread);
/* Before the thread's last event: hands on what is left. */
void perf_watch_end(struct perf_watch *watch, struct perf_thread *thread);

/* Looks for new records. Call it after a wait, and before what that has brought is published. */
void perf_watch_scan(struct perf_watch *watch);
/* Hands on the records from before UNTIL_NS, when THREAD stopped. */
void perf_watch_catch_up(struct perf_watch *watch, const struct perf_thread *thread,
			 uint64_t until_ns);
/* Hands on what cannot wait for the next stop. Returns when to call again, or 0. */
uint64_t perf_watch_keep_up(struct perf_watch *watch, uint64_t now_ns);

bool perf_watch_has_ring(const struct perf_thread *thread, const struct perf_stream *stream);
/* Whether every record of the thread since SINCE_NS has been handed on, up to its stop. */
bool perf_watch_saw_all(const struct perf_thread *thread, const struct perf_stream *stream,
			uint64_t since_ns);
/* For a thread that has a ring: whether there are records from after its stop. */
bool perf_watch_has_more(const struct perf_thread *thread, const struct perf_stream *stream);
