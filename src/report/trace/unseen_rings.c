/* Says that io_uring was used, in a run that does not show its operations. */
#include "base/diagnostics.h"
#include "base/memory.h"
#include "report/trace/sinks.h"

#include <stdlib.h>

struct unseen_rings {
	struct sink sink;
	const char *remedy;
	bool were_used;
};

static void note(struct sink *sink, const struct syscall *syscall)
{
	CONTAINER_OF(sink, struct unseen_rings, sink)->were_used |=
		syscall_has(syscall, CALL_ACTS_LATER) && syscall_has(syscall, CALL_WAITS);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	if (event->kind == EVENT_CALL_ENTRY)
		note(sink, event->call->syscall);
}

static void add_totals(struct sink *sink, const struct call_totals *totals)
{
	note(sink, totals->syscall);
}

static bool finish(struct sink *sink)
{
	struct unseen_rings *rings = CONTAINER_OF(sink, struct unseen_rings, sink);

	if (rings->were_used)
		say("the program used io_uring, whose operations are neither shown nor counted; %s",
		    rings->remedy);
	free(rings);
	return true;
}

struct sink *unseen_rings_new(const char *remedy)
{
	struct unseen_rings *rings = xcalloc(1, sizeof *rings);

	*rings = (struct unseen_rings){{.accept = accept_event,
					.add_totals = add_totals,
					.finish = finish,
					.spares = SPARES_ARGUMENTS | SPARES_CALLS},
				       remedy,
				       false};
	return &rings->sink;
}
