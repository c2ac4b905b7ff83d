/*
 * What the makers of events share: the sink, the wall clock, and when to flush.
 *
 * A run has one publisher, however many engines feed it. They publish from one thread, and each
 * thread's events in the order in which they happened.
 */
#pragma once

#include "event/sink.h"

struct publisher {
	struct sink *sink; /* NULL once it is finished. */
	bool has_news;     /* Since the last flush. */
	/* Moments of CLOCK_MONOTONIC, or 0 for never. */
	uint64_t flush_ns, wake_ns;
	uint64_t clock_offset_ns; /* Realtime minus monotonic. */
	uint64_t clock_offset_expires_ns;
};

/* An event of a live run, with both clocks set and a source that knows nothing. */
struct event publisher_event(struct publisher *publisher, enum event_kind kind, pid_t tid,
			     enum abi abi, uint64_t monotonic_ns);

static inline void publish(struct publisher *publisher, const struct event *event)
{
	publisher->sink->accept(publisher->sink, event);
	publisher->has_news = true;
}

/* Wakes and flushes the sink if that is due. Returns when to call again, or 0. */
uint64_t publisher_keep_up(struct publisher *publisher, uint64_t now_ns);
/* Has the sink print its closing reports. False if the run must count as failed. */
bool publisher_finish(struct publisher *publisher);
