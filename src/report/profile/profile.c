#include "report/profile/profile.h"

#include "base/memory.h"
#include "report/profile/flame_graph.h"

#include <unistd.h>

struct profile {
	struct sink sink;
	enum stack_detail detail;
	enum stack_weight weight;
	struct profile_files files;
	struct stack_tally tally;
};

static struct profile *profile_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct profile, sink);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	stack_tally_accept(&profile_of(sink)->tally, sink_slot(sink, event->thread), event);
}

static bool close_file(struct output *output)
{
	output_flush(output);
	buffer_release(&output->pending);
	close(output->fd);
	return !output->failed;
}

/* Markers and page faults take no time, so a picture of nothing else would be empty. */
static enum stack_weight weight_for(const struct profile *profile,
				    const struct folded_stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++) {
		if (stacks->items[i].wall_ns)
			return profile->weight;
	}
	return stacks->has_activities ? WEIGHT_CALLS : profile->weight;
}

static bool finish_profile(struct sink *sink)
{
	struct profile *profile = profile_of(sink);
	struct profile_files *files = &profile->files;
	struct folded_stacks stacks = fold_stacks(&profile->tally, profile->detail);
	enum stack_weight weight = weight_for(profile, &stacks);
	bool succeeded = true;

	if (files->folded.name) {
		folded_write(&stacks, weight, &files->folded);
		succeeded &= close_file(&files->folded);
	}
	if (files->flame_graph.name) {
		flame_graph_write(&stacks, weight, &files->flame_graph);
		succeeded &= close_file(&files->flame_graph);
	}
	folded_stacks_release(&stacks);
	stack_tally_release(&profile->tally);
	free(profile);
	return succeeded;
}

struct sink *profile_new(const struct trace_format *format, enum stack_weight weight,
			 const struct profile_files *files)
{
	struct profile *profile = xcalloc(1, sizeof *profile);

	*profile = (struct profile){
		.sink = {.accept = accept_event,
			 .spares = SPARES_ARGUMENTS,
			 .finish = finish_profile,
			 .slot_size = sizeof(struct tallied_stack *)},
		.detail = format->stack_detail,
		.weight = weight,
		.files = *files,
		.tally.selection = format->selection,
	};
	return &profile->sink;
}
