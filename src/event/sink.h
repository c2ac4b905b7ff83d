/*
 * A consumer of events: trace lines, JSON, a summary, a recording.
 *
 * Sinks stand behind the dispatcher (filter/dispatcher.h), which keeps the threads and selects. So
 * a sink has no table of threads. It says how large a slot it needs in each, and finds the slot
 * through the event. The slot is zeroed at first, and stays with its thread when execve changes the
 * thread's tid.
 */
#pragma once

#include "base/map.h"
#include "event/event.h"

#define THREAD_NAME_SIZE 65

/* What a line shows of a thread, and its last event may no longer know. */
struct thread_identity {
	uint64_t call_number;        /* Of its latest call. */
	char name[THREAD_NAME_SIZE]; /* Empty if it is unknown, or if no sink needs names. */
};

struct traced_thread {
	pid_t tid;
	pid_t process; /* If a sink needs it. */
	struct thread_identity identity;
	bool name_was_read; /* For the current event. */
	uint64_t name_expires_ns;
	/* During EVENT_SUPERSEDED: the leader, whose tid it has taken, and which ends there. */
	struct traced_thread *ousted;
	/* The dispatcher's own. */
	bool skips_call, awaits_file;
	size_t operation_count;
	struct call_effects *effects; /* If a sink needs them: see model/effects.h. */
	max_align_t slots[];
};

/* These cost a read of /proc, or time, so they are done only for a sink that asks. */
enum sink_need {
	NEEDS_PROCESS = 1 << 0,
	NEEDS_RECENT_NAME = 1 << 1, /* At a call's entry it may be 100 ms old. */
	NEEDS_EXACT_NAME = 1 << 2,
	NEEDS_UNSELECTED = 1 << 3, /* Also those without EVENT_CHANGES_STATE. */
	NEEDS_OPERANDS = 1 << 4,   /* The paths of each call's descriptors, even without -y. */
	/* Those of io_uring. Each has a thread of its own, which is in no table and is never
	 * attached. */
	NEEDS_OPERATIONS = 1 << 5,
	NEEDS_CIRCUMSTANCES = 1 << 6, /* Causes of failures, new files, parents and CPU time. */
	NEEDS_DESCRIPTORS = 1 << 7,   /* Their table, and what happens on connections. */
	NEEDS_FILE_NAMES = 1 << 8,    /* In that table. */
};

/* What a sink does without, so that an engine need not capture it. */
enum sink_thrift {
	SPARES_ARGUMENTS = 1 << 0, /* What they point to. */
	SPARES_CALLS = 1 << 1,     /* Their events, if it gets their totals. */
};

struct timing {
	uint64_t total_ns, min_ns, max_ns;
};

static inline void timing_add(struct timing *sum, struct timing part, bool is_first)
{
	sum->total_ns += part.total_ns;
	sum->min_ns = is_first ? part.min_ns : min_u64(sum->min_ns, part.min_ns);
	sum->max_ns = max_u64(sum->max_ns, part.max_ns);
}

/* Of the selected calls of one kind that have returned. */
struct call_totals {
	enum abi abi;
	const struct syscall *syscall;
	uint64_t calls, errors;
	struct timing system, wall;
};

struct sink {
	void (*accept)(struct sink *sink, const struct event *event);
	/* Writes out what is buffered. Called within 25 ms of an event. May be NULL. */
	void (*flush)(struct sink *sink);
	/* Prints closing reports and frees the sink. False if the run must count as failed. */
	bool (*finish)(struct sink *sink);
	/*
	 * For what is due when nothing happens. A live run calls it before each flush, and at the
	 * moment of CLOCK_MONOTONIC that it last returned, unless that is 0. May be NULL.
	 */
	uint64_t (*wake)(struct sink *sink, uint64_t now_ns);
	/* After a thread's last event, or before finish: releases what its slot holds. May be NULL.
	 */
	void (*forget)(struct sink *sink, void *slot);
	/* After accept: false unselects the event for the sinks that follow. May be NULL. */
	bool (*admits)(struct sink *sink);
	/* With SPARES_CALLS, before finish. May be NULL. */
	void (*add_totals)(struct sink *sink, const struct call_totals *totals);
	size_t slot_size;
	unsigned spares; /* enum sink_thrift */
	unsigned needs;  /* enum sink_need */

	/* The dispatcher sets these. */
	size_t slot_offset;
	const struct map *threads; /* struct traced_thread, by tid. */
};

static inline void *sink_slot(const struct sink *sink, struct traced_thread *thread)
{
	return (char *)thread->slots + sink->slot_offset;
}
