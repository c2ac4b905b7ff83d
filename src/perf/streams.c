#include "perf/streams.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "base/rlimits.h"
#include "perf/budget.h"
#include "perf/open.h"
#include "perf/queue.h"
#include "perf/ring_wakeup.h"

#include <assert.h>
#include <errno.h>
#include <unistd.h>

#define STREAM_LIMIT 6
/* This many threads get whole rings. Each time that their number doubles, rings halve. */
#define ROOMY_THREADS 8
/* Between two looks on a timer. Each one that finds nothing doubles the pause. */
#define SHORTEST_PAUSE_NS (10 * NS_PER_MS)
#define LONGEST_PAUSE_NS (640 * NS_PER_MS)

struct thread_ring {
	struct perf_ring ring;
	struct perf_stream *stream; /* NULL if the thread is hidden, and not wanted. */
	struct perf_thread *thread;
	int fd; /* Kept only to ask for the last losses, and so only if it can be spared. */
	uint64_t lost;
	uint64_t gap_ns; /* No record has been lost since. */
};

struct perf_watch {
	struct publisher *publisher;
	struct perf_stream *streams[STREAM_LIMIT];
	size_t stream_count;
	struct thread_ring **open_rings;
	size_t open_count, open_capacity;
	size_t thread_count, coming_count;
	struct perf_budget budget;
	bool has_new_threads;

	struct perf_queue queue;
	struct buffer record;
	uint64_t reached_ns; /* Records up to here have been handed on. */

	struct ring_wakeup *wakeup;
	bool needs_timer;
	bool found_any;
	uint64_t pause_ns, next_look_ns;
};

static void shrink_rings(struct perf_watch *watch);

struct perf_watch *perf_watch_new(struct publisher *publisher)
{
	struct perf_watch *watch = xcalloc(1, sizeof *watch);

	limits_raise();
	watch->publisher = publisher;
	watch->wakeup = ring_wakeup_new();
	watch->budget.total = perf_budget_total();
	return watch;
}

void perf_watch_add(struct perf_watch *watch, struct perf_stream *stream)
{
	stream->publisher = watch->publisher;
	assert(watch->stream_count < STREAM_LIMIT);
	stream->index = watch->stream_count++;
	watch->streams[stream->index] = stream;
	watch->needs_timer |= stream->is_urgent;
	if (stream->stacks_per_ring)
		watch->budget.elastic_stream_count++;
	else if (stream->most_pages > watch->budget.largest_fixed)
		watch->budget.largest_fixed = stream->most_pages;
}

void perf_watch_free(struct perf_watch *watch)
{
	if (watch->wakeup)
		ring_wakeup_free(watch->wakeup);
	perf_queue_release(&watch->queue);
	buffer_release(&watch->record);
	free(watch->open_rings);
	free(watch);
}

/* Handing on */

static void publish_loss(struct perf_watch *watch, struct thread_ring *own, uint64_t count)
{
	struct event event = publisher_event(watch->publisher, EVENT_LOSS, own->thread->tid,
					     own->thread->abi, watch->reached_ns);

	own->lost += count;
	event.loss.kind = own->stream->loss_kind;
	event.loss.count = count;
	if (!own->stream->is_auxiliary)
		publish(watch->publisher, &event);
}

static void hand_on_oldest(struct perf_watch *watch, struct thread_ring *own)
{

	struct perf_record record;

	bool was_full = perf_ring_take(&own->ring, &watch->record, &record);

	if (was_full)
		own->gap_ns = own->stream->gap_ns = clock_ns(CLOCK_MONOTONIC);
	/* A record gets its time just before it is written, so a scan can miss one narrowly. */
	record.time_ns = watch->reached_ns = max_u64(record.time_ns, watch->reached_ns);
	watch->found_any = true;
	if (own->stream->overflow && (was_full || record.type == PERF_RECORD_LOST))
		own->stream->overflow(own->stream, own->thread, record.time_ns);
	if (record.type == PERF_RECORD_LOST)
		publish_loss(watch, own, record.lost);
	else
		own->stream->take(own->stream, own->thread, &record);
}

static void hand_on_until(struct perf_watch *watch, uint64_t until_ns)
{

	for (struct perf_ring *ring; (ring = perf_queue_next(&watch->queue, until_ns));) {
		hand_on_oldest(watch, CONTAINER_OF(ring, struct thread_ring, ring));
		perf_queue_offer(&watch->queue, ring);
	}
	watch->reached_ns = max_u64(watch->reached_ns, until_ns);
}

void perf_watch_scan(struct perf_watch *watch)
{

	for (size_t i = 0; i < watch->open_count; i++)
		perf_queue_offer(&watch->queue, &watch->open_rings[i]->ring);
}

static void hand_on_all(struct perf_watch *watch)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	perf_watch_scan(watch);
	hand_on_until(watch, now_ns);
}

void perf_watch_catch_up(struct perf_watch *watch, const struct perf_thread *thread,
			 uint64_t until_ns)
{

	/* A thread reports its stop before it leaves the CPU. */
	for (size_t i = 0; thread->rings && i < watch->stream_count; i++) {
		if (thread->rings[i].ring.control)
			perf_queue_offer(&watch->queue, &thread->rings[i].ring);
	}
	hand_on_until(watch, until_ns);
}

uint64_t perf_watch_keep_up(struct perf_watch *watch, uint64_t now_ns)
{

	if (watch->has_new_threads && watch->budget.elastic_stream_count)
		shrink_rings(watch);

	bool is_time = watch->needs_timer && now_ns >= watch->next_look_ns;
	if ((watch->wakeup && ring_wakeup_answer(watch->wakeup)) || is_time)
		hand_on_all(watch);
	if (is_time || (watch->found_any && watch->pause_ns > SHORTEST_PAUSE_NS)) {
		watch->pause_ns = watch->found_any || !watch->pause_ns
					  ? SHORTEST_PAUSE_NS
					  : min_u64(2 * watch->pause_ns, LONGEST_PAUSE_NS);
		watch->next_look_ns = now_ns + watch->pause_ns;
		watch->found_any = false;
	}
	return watch->next_look_ns;
}

bool perf_watch_has_ring(const struct perf_thread *thread, const struct perf_stream *stream)
{
	return thread->rings && thread->rings[stream->index].ring.control;
}

bool perf_watch_saw_all(const struct perf_thread *thread, const struct perf_stream *stream,
			uint64_t since_ns)
{
	return perf_watch_has_ring(thread, stream) &&
	       thread->rings[stream->index].gap_ns < since_ns;
}

bool perf_watch_has_more(const struct perf_thread *thread, const struct perf_stream *stream)
{
	return thread->rings[stream->index].ring.queued;
}

/* A thread's rings */

static void warn_of_failure(struct perf_stream *stream, enum perf_ring_failure failure, int error)
{
	const char *reason = strerror(error);

	if (stream->has_warned || error == ESRCH)
		return;
	if (failure == RING_NOT_MAPPED && error == EPERM)
		reason = "locked memory has run out (ulimit -l, kernel.perf_event_mlock_kb)";
	else if (error == EMFILE)
		reason = "descriptors have run out (ulimit -n)";
	else if (error == EACCES)
		reason = "it is setuid or undumpable";
	say("%s: a thread cannot have a perf event: %s; %s", stream->option, reason,
	    stream->consequence);
	stream->has_warned = true;
}

static size_t pages_for(const struct perf_watch *watch, const struct perf_stream *stream)
{
	size_t threads = watch->thread_count + watch->coming_count;
	size_t pages = stream->most_pages;
	size_t share = stream->stacks_per_ring
			       ? perf_budget_elastic_share(&watch->budget, threads)
			       : perf_budget_fixed_share(&watch->budget, threads, pages);

	for (; threads > ROOMY_THREADS && pages > stream->fewest_pages; threads /= 2)
		pages /= 2;
	while (pages > share && pages > stream->fewest_pages)
		pages /= 2;
	return pages;
}

static size_t pages_of(const struct thread_ring *own)
{
	return own->ring.size / (size_t)getpagesize();
}

/* With the page that controls it. */
static size_t fixed_cost_of(const struct thread_ring *own)
{
	return own->stream->stacks_per_ring ? 1 : 1 + pages_of(own);
}

/* Returns the event's fd, or a negative errno value. */
static int open_largest(struct thread_ring *own, size_t pages, enum perf_ring_failure *failure)
{
	const struct perf_stream *stream = own->stream;
	struct perf_event_attr attr = stream->attr;

	for (;; pages /= 2) {
		if (stream->stacks_per_ring)
			attr.sample_stack_user =
				perf_budget_stack_size(pages, stream->stacks_per_ring);

		int fd = perf_ring_open(&own->ring, &attr, own->thread->tid, pages, failure);
		if (fd >= 0 || *failure != RING_NOT_MAPPED || pages <= stream->fewest_pages)
			return fd;
	}
}

/* If MAY_RETRY and locked memory has run out, returns false and does nothing. */
static bool open_ring(struct perf_watch *watch, struct thread_ring *own, bool may_retry)
{

	enum perf_ring_failure failure;
	int fd = open_largest(own, pages_for(watch, own->stream), &failure);

	if (fd < 0 && failure == RING_NOT_MAPPED && may_retry)
		return false;
	if (fd < 0) {
		own->stream->unwatched_count++;
		warn_of_failure(own->stream, failure, -fd);
		return true;
	}
	if (!watch->wakeup || !ring_wakeup_watch(watch->wakeup, fd))
		watch->needs_timer = true;
	own->fd = descriptor_keep_if_spare(fd);
	own->lost = 0;
	watch->budget.fixed += fixed_cost_of(own);
	watch->open_rings = array_grow(watch->open_rings, watch->open_count, &watch->open_capacity,
				       sizeof(struct thread_ring *));
	watch->open_rings[watch->open_count++] = own;
	return true;
}

static void close_ring(struct perf_watch *watch, struct thread_ring *own)
{

	uint64_t lost = own->fd >= 0 ? perf_count_lost(own->fd) : 0;
	size_t index = 0;

	if (lost > own->lost)
		publish_loss(watch, own, lost - own->lost);
	while (watch->open_rings[index] != own)
		index++;
	watch->open_rings[index] = watch->open_rings[--watch->open_count];
	watch->budget.fixed -= fixed_cost_of(own);
	perf_queue_remove(&watch->queue, &own->ring);
	perf_ring_close(&own->ring);
	close_variable(&own->fd);
}

/* Goes no further than it must: stops from after that moment may be waiting to be handled. */
static void empty_ring(struct perf_watch *watch, const struct thread_ring *own)
{
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!own->ring.control || perf_ring_is_empty(&own->ring))
		return;
	perf_watch_scan(watch);
	while (own->ring.queued && perf_ring_time(&own->ring) <= now_ns)
		hand_on_until(watch, perf_ring_time(&own->ring));
}

static void shrink_rings(struct perf_watch *watch)
{

	watch->has_new_threads = false;
	/* Backwards, since a ring that is opened again moves to the end. */
	for (size_t i = watch->open_count; i-- > 0;) {
		struct thread_ring *own = watch->open_rings[i];

		if (!own->stream->stacks_per_ring || own->thread->is_exiting ||
		    pages_of(own) <= pages_for(watch, own->stream))
			continue;
		empty_ring(watch, own);
		close_ring(watch, own);
		open_ring(watch, own, false);
	}
}

static bool is_wanted(struct perf_stream *stream, const struct perf_thread *thread)
{
	return thread->is_announced ||
	       (stream->wants_hidden && stream->wants_hidden(stream, thread));
}

static void open_rings(struct perf_watch *watch, struct perf_thread *thread)
{

	for (size_t i = 0; i < watch->stream_count; i++) {
		if (!is_wanted(watch->streams[i], thread))
			continue;
		if (!thread->rings) {
			thread->rings = xcalloc(watch->stream_count, sizeof *thread->rings);
			watch->thread_count++;
			watch->has_new_threads = true;
		}
		thread->rings[i] =
			(struct thread_ring){.stream = watch->streams[i], .thread = thread};
		/* Threads that are born in a burst cannot wait for the loop to make room. */
		if (!open_ring(watch, &thread->rings[i], watch->has_new_threads)) {
			shrink_rings(watch);
			open_ring(watch, &thread->rings[i], false);
		}
	}
}

static void tell_of_beginning(struct perf_watch *watch, struct perf_thread *thread, bool after_exec)
{
	for (size_t i = 0; thread->rings && i < watch->stream_count; i++) {
		struct perf_stream *stream = thread->rings[i].stream;

		if (stream && stream->begin)
			stream->begin(stream, thread, after_exec);
	}
}

void perf_watch_begin(struct perf_watch *watch, struct perf_thread *thread, size_t coming)
{
	watch->coming_count = coming;
	if (thread->rings)
		return;
	open_rings(watch, thread);
	tell_of_beginning(watch, thread, false);
}

void perf_watch_end(struct perf_watch *watch, struct perf_thread *thread)
{

	if (!thread->rings)
		return;
	for (size_t i = 0; i < watch->stream_count; i++)
		empty_ring(watch, &thread->rings[i]);
	for (size_t i = 0; i < watch->stream_count; i++) {
		struct thread_ring *own = &thread->rings[i];

		if (own->ring.control) {
			close_ring(watch, own);
		} else if (own->stream) {
			own->stream->unwatched_count--;
			own->stream->gap_ns = watch->reached_ns;
		}
		if (own->stream && own->stream->end)
			own->stream->end(own->stream, thread);
	}
	free(thread->rings);
	thread->rings = NULL;
	watch->thread_count--;
}

void perf_watch_note_exec(struct perf_watch *watch, struct perf_thread *thread)
{

	for (size_t i = 0; thread->rings && i < watch->stream_count; i++) {
		const struct thread_ring *own = &thread->rings[i];

		if (!own->ring.control || own->fd < 0 || perf_has_ended(own->fd))
			perf_watch_end(watch, thread);
	}
	if (!thread->rings)
		open_rings(watch, thread);
	tell_of_beginning(watch, thread, true);
}
