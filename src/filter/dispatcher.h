/*
 * What stands between the publisher and the sinks. It keeps the table of threads, with their names
 * and a slot for each sink, runs the model, and applies the selection. Only a call's entry is
 * selected earlier, by whoever makes the events, since a call that is not wanted need not even stop
 * the thread again.
 */
#pragma once

#include "event/sink.h"
#include "filter/selection.h"
#include "model/effects.h"

#define SINK_LIMIT 24

struct dispatcher {
	struct sink sink; /* Its needs and its slot are those of all the members. */
	const struct selection *selection;
	struct sink *members[SINK_LIMIT];
	size_t count;
	struct map threads;
	struct traced_thread *latest;
	struct map operations; /* Those that are pending, by id. */
	struct model model;
	uint64_t since_ns; /* On the monotonic clock. */
	bool has_met_chosen_thread;
};

void dispatcher_init(struct dispatcher *dispatcher, const struct selection *selection);
/* Before the first event. Members get each event, and are finished, in this order. */
void dispatcher_add(struct dispatcher *dispatcher, struct sink *member);
