/*
 * What stands between the publisher and the sinks. It keeps the table of threads, with their names
 * and a slot for each sink, and it applies the selection. Only a call's entry is selected earlier,
 * by whoever makes the events, since a call that is not wanted need not even stop the thread again.
 */
#pragma once

#include "event/sink.h"
#include "filter/selection.h"

#define SINK_LIMIT 24

struct dispatcher {
	struct sink sink; /* Its needs and its slot are those of all the members. */
	const struct selection *selection;
	struct sink *members[SINK_LIMIT];
	size_t count;
	struct map threads;
	struct traced_thread *latest;
	uint64_t since_ns; /* As a moment. */
};

void dispatcher_init(struct dispatcher *dispatcher, const struct selection *selection);
/* Before the first event. Members get each event, and are finished, in this order. */
void dispatcher_add(struct dispatcher *dispatcher, struct sink *member);
