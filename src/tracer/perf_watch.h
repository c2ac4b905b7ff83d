/*
 * Perf events on every shown thread, from its first stop to its end. Their records are handed on
 * in time order, among themselves and with the stops. All of it does nothing while tasks->perf is
 * NULL, as it is until a stream is added.
 */
#ifndef UTRACE_TRACER_PERF_WATCH_H
#define UTRACE_TRACER_PERF_WATCH_H

#include "perf/ring.h"
#include "tracer/tasks.h"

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
	void (*take)(struct perf_stream *stream, struct tasks *tasks, struct task *task,
		     const struct perf_record *record);

	/* These may be NULL. BEGIN is for a stopped task, and comes again after each execve. */
	void (*begin)(struct perf_stream *stream, struct tasks *tasks, struct task *task,
		      bool after_exec);
	void (*end)(struct perf_stream *stream, struct task *task);
	/* Records after TIME_NS, and up to the present, may have been lost. */
	void (*overflow)(struct perf_stream *stream, struct task *task, uint64_t time_ns);
	/* Whether a task that is not shown gets a ring as well. */
	bool (*wants_hidden)(struct perf_stream *stream, const struct task *task);

	size_t index;
	size_t unwatched_count; /* Shown threads that have no ring. */
	uint64_t gap_ns;        /* No ring has overflowed, and no such thread has ended, since. */
	bool has_warned;
};

/* Before the first task starts. STREAM must last until perf_watch_finish. */
void perf_watch_add(struct tasks *tasks, struct perf_stream *stream);
/* Before the sink is finished. */
void perf_watch_finish(struct tasks *tasks);

/* These two are for a stopped task. */
void perf_watch_begin(struct tasks *tasks, struct task *task);
void perf_watch_note_exec(struct tasks *tasks, struct task *task);
/* Before the task's last event: hands on what is left. */
void perf_watch_end(struct tasks *tasks, struct task *task);

/* Looks for new records. Call it after a wait, and before its stops are handled. */
void perf_watch_scan(struct tasks *tasks);
/* Hands on the records that came before STOP. TASK is the one that has stopped, or NULL. */
void perf_watch_catch_up(struct tasks *tasks, const struct task *task, const struct stop *stop);
/* Hands on what cannot wait for the next stop. Returns when to call again, or 0. */
uint64_t perf_watch_keep_up(struct tasks *tasks, uint64_t now_ns);

bool perf_watch_has_ring(const struct task *task, const struct perf_stream *stream);
/* Whether every record of the task since SINCE_NS has been handed on, up to its stop. */
bool perf_watch_saw_all(const struct task *task, const struct perf_stream *stream,
			uint64_t since_ns);
/* For a task that has a ring: whether there are records from after its stop. */
bool perf_watch_has_more(const struct task *task, const struct perf_stream *stream);

/* An event of TASK at a record's time. It may be running, so the source knows nothing. */
struct event perf_watch_event(struct tasks *tasks, const struct task *task, uint64_t time_ns,
			      enum event_kind kind);

#endif
