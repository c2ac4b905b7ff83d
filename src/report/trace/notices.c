#include "report/trace/sinks.h"

#include "base/diagnostics.h"
#include "base/memory.h"

struct notices {
	struct sink sink;
	struct output *output;
};

static void accept_event(struct sink *sink, const struct event *event)
{
	struct output *output = CONTAINER_OF(sink, struct notices, sink)->output;
	bool attached = event->kind == EVENT_ATTACHED && (event->attached.origin == ORIGIN_NAMED ||
							  event->attached.origin == ORIGIN_FORKED);

	if (!event->is_selected || (!attached && event->kind != EVENT_DETACHED))
		return;
	if (output->is_beside_messages)
		output_flush(output);
	if (attached && event->attached.thread_count > 1)
		say("Process %d attached with %u threads", event->tid,
		    event->attached.thread_count);
	else
		say("Process %d %s", event->tid, attached ? "attached" : "detached");
}

static bool finish_notices(struct sink *sink)
{
	free(CONTAINER_OF(sink, struct notices, sink));
	return true;
}

struct sink *notices_new(struct output *output)
{
	struct notices *notices = xcalloc(1, sizeof *notices);

	*notices = (struct notices){{.accept = accept_event,
				     .finish = finish_notices,
				     .spares = SPARES_ARGUMENTS | SPARES_CALLS},
				    output};
	return &notices->sink;
}
