#include "event/publisher.h"

#include "base/clock.h"

#define FLUSH_DELAY_NS (25 * NS_PER_MS)

/* Reading a clock is a good part of what a stop costs us, and the two rarely move apart. */
static uint64_t realtime_at(struct publisher *publisher, uint64_t monotonic_ns)
{
	if (monotonic_ns >= publisher->clock_offset_expires_ns) {
		uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);
		uint64_t offset_ns = clock_ns(CLOCK_REALTIME) - now_ns;

		/* If we were preempted between the two, the difference is wrong. */
		if (!publisher->clock_offset_ns || clock_ns(CLOCK_MONOTONIC) - now_ns < NS_PER_US)
			publisher->clock_offset_ns = offset_ns;
		publisher->clock_offset_expires_ns = now_ns + NS_PER_MS;
	}
	return monotonic_ns + publisher->clock_offset_ns;
}

struct event publisher_event(struct publisher *publisher, enum event_kind kind, pid_t tid,
			     enum abi abi, uint64_t monotonic_ns)
{
	return (struct event){
		.kind = kind,
		.tid = tid,
		.abi = abi,
		.monotonic_ns = monotonic_ns,
		.realtime_ns = realtime_at(publisher, monotonic_ns),
		.source = &empty_source,
	};
}

uint64_t publisher_keep_up(struct publisher *publisher, uint64_t now_ns)
{
	if (publisher->has_news && !publisher->flush_ns)
		publisher->flush_ns = now_ns + FLUSH_DELAY_NS;

	uint64_t due_ns = earlier_moment(publisher->flush_ns, publisher->wake_ns);
	if (!due_ns || now_ns < due_ns)
		return due_ns;
	publisher->wake_ns = publisher->sink->wake(publisher->sink, now_ns);
	publisher->sink->flush(publisher->sink);
	publisher->has_news = false;
	publisher->flush_ns = 0;
	return publisher->wake_ns;
}

bool publisher_finish(struct publisher *publisher)
{
	bool succeeded = publisher->sink->finish(publisher->sink);

	publisher->sink = NULL;
	return succeeded;
}
