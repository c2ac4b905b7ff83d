#include "report/trace/sinks.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "emit/fields.h"

#include <inttypes.h>

struct losses {
	struct sink sink;
	struct output *output;
	bool as_json, has_trace;
	uint64_t counts[LOSS_KIND_COUNT];
};

static void accept_event(struct sink *sink, const struct event *event)
{
	if (event->kind == EVENT_LOSS)
		CONTAINER_OF(sink, struct losses, sink)->counts[event->loss.kind] +=
			event->loss.count;
}

static void report(const struct losses *losses, enum loss_kind kind)
{
	struct fields out = json_fields(&losses->output->pending);

	if (!losses->as_json) {
		say("%" PRIu64 " %s were lost%s", losses->counts[kind], loss_names[kind].plural,
		    kind == LOST_OPERATIONS ? "" : ": they came faster than they could be read");
		return;
	}
	fields_begin_line(out, "lost");
	field_text(out, "kind", JSON_ONLY, loss_names[kind].key);
	field_number(out, "count", JSON_ONLY, losses->counts[kind]);
	fields_end_line(out);
	output_flush(losses->output);
}

static bool finish_losses(struct sink *sink)
{
	struct losses *losses = CONTAINER_OF(sink, struct losses, sink);

	for (enum loss_kind kind = 0; kind < LOSS_KIND_COUNT; kind++) {
		/* A script adds up the objects of one type. */
		if (losses->counts[kind] &&
		    !(losses->as_json && losses->has_trace && loss_is_marked(kind)))
			report(losses, kind);
	}
	free(losses);
	return true;
}

struct sink *losses_new(struct output *output, bool as_json, bool has_trace)
{
	struct losses *losses = xcalloc(1, sizeof *losses);

	*losses = (struct losses){.sink = {.accept = accept_event,
					   .finish = finish_losses,
					   .spares = SPARES_ARGUMENTS | SPARES_CALLS},
				  .output = output,
				  .as_json = as_json,
				  .has_trace = has_trace};
	return &losses->sink;
}
