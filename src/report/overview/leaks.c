/* --leaks: the descriptors that are open when a process ends or is left, by who opened them. */
#include "base/memory.h"
#include "model/effects.h"
#include "report/gaps.h"
#include "report/overview/overview.h"
#include "report/stack_tally.h"
#include "report/stacks.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define STACK_LIMIT 65536
#define EXAMPLE_LIMIT 5

struct leak {
	const struct tallied_stack *origin;
	uint64_t count, inherited, processes;
	pid_t last_process;
	struct buffer examples;
};

struct leaks {
	struct sink sink;
	struct output *output;
	bool as_json;
	size_t example_limit;
	struct stack_tally origins;
	struct stack_lines stack_lines;
	struct map by_origin;
	uint64_t left_out;
	struct gaps gaps;
	struct tallied_stack beyond_limit;
};

static void add_example(const struct leaks *leaks, struct leak *leak, const struct event *end,
			const struct descriptor *descriptor)
{
	struct fields out = {&leak->examples, leaks->as_json};
	const struct open_file *file = descriptor->file;

	fields_open(out, NULL, '{');
	field_signed(out, "pid", "  ", end->thread->process);
	field_text(out, "comm", " (", end->thread->identity.name);
	field_signed(out, "fd", "): ", descriptor->fd);
	field_text(out, "path", " ", file->name);
	field_text(out, "peer", " with ", file->remote);
	field_text(out, "address", " at ", file->local);
	field_flag(out, "inherited", ", inherited", descriptor->is_inherited);
	fields_close(out, '}');
	fields_words(out, "\n");
}

static void count_descriptor(struct leaks *leaks, const struct event *end,
			     const struct descriptor *descriptor)
{
	const struct tallied_stack *origin = descriptor->file->origin;
	struct leak *leak = map_get(&leaks->by_origin, (uintptr_t)origin);

	if (origin == &leaks->beyond_limit) {
		leaks->left_out++;
		return;
	}
	if (!leak) {
		leak = xcalloc(1, sizeof *leak);
		leak->origin = origin;
		map_put(&leaks->by_origin, (uintptr_t)origin, leak);
	}
	if (leak->count++ < leaks->example_limit)
		add_example(leaks, leak, end, descriptor);
	leak->inherited += descriptor->is_inherited;
	leak->processes += leak->last_process != end->thread->process;
	leak->last_process = end->thread->process;
}

static int by_fd(const void *left, const void *right)
{
	return ((const struct descriptor *)left)->fd - ((const struct descriptor *)right)->fd;
}

/* The standard three are meant to stay open. */
static void count_table(struct leaks *leaks, const struct event *end)
{
	const struct map *table = &end->thread->effects->descriptors->by_fd;
	AUTO_FREE struct descriptor *sorted = xcalloc(table->count + 1, sizeof *sorted);
	size_t count = 0;

	MAP_FOR_EACH(table, struct descriptor, descriptor) {
		if (descriptor->file->origin && descriptor->fd > STDERR_FILENO &&
		    descriptor->fd < FIXED_FILE)
			sorted[count++] = *descriptor;
	}
	qsort(sorted, count, sizeof *sorted, by_fd);
	for (size_t i = 0; i < count; i++)
		count_descriptor(leaks, end, &sorted[i]);
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct leaks *leaks = CONTAINER_OF(sink, struct leaks, sink);
	struct call_effects *effects = event->thread->effects;
	struct tallied_stack *origin = &leaks->beyond_limit;

	gaps_note(&leaks->gaps, event);
	if (event->kind == EVENT_CALL_ENTRY && effects->may_open && event->is_selected) {
		if (leaks->origins.count < STACK_LIMIT)
			stack_tally_accept(&leaks->origins, &origin, event);
		effects->origin = origin;
	} else if (event_is(event, EVENT_ENDS_THREAD) && effects->descriptors->references == 1) {
		count_table(leaks, event);
	}
}

static int by_count(const void *left, const void *right)
{
	const struct leak *a = *(struct leak *const *)left, *b = *(struct leak *const *)right;

	if (a->count != b->count)
		return a->count > b->count ? -1 : 1;
	return a->origin->serial < b->origin->serial ? -1 : 1;
}

static void write_leak(struct leaks *leaks, struct fields out, const struct leak *leak)
{
	AUTO_BUFFER struct buffer name = {0};
	size_t comma = out.as_json;

	tallied_stack_name(&name, leak->origin);
	fields_begin_line(out, "leak");
	field_number(out, "count", "\n", leak->count);
	field_text(out, "name", leak->count == 1 ? " descriptor from " : " descriptors from ",
		   buffer_string(&name));
	field_number(out, "processes", leak->processes > 1 ? ", in " : JSON_ONLY, leak->processes);
	fields_words(out, "%s", leak->processes > 1 ? " processes" : "");
	field_number(out, "inherited", leak->inherited ? "; inherited through fork: " : JSON_ONLY,
		     leak->inherited);
	fields_words(out, "\n");
	fields_open(out, "descriptors", '[');
	buffer_add(out.to, leak->examples.data + comma, leak->examples.length - comma);
	fields_close(out, ']');
	if (leak->count > leaks->example_limit)
		fields_words(out, "  and %" PRIu64 " more\n", leak->count - leaks->example_limit);
	if (leak->origin->stack.count)
		describe_stack(out, &leaks->stack_lines, &leak->origin->stack);
	if (out.as_json)
		fields_end_line(out);
}

static bool finish_leaks(struct sink *sink)
{
	struct leaks *leaks = CONTAINER_OF(sink, struct leaks, sink);
	AUTO_FREE struct leak **sorted = xcalloc(leaks->by_origin.count + 1, sizeof(struct leak *));
	struct fields out = {&leaks->output->pending, leaks->as_json};
	uint64_t total = leaks->left_out;
	size_t count = 0;

	MAP_FOR_EACH(&leaks->by_origin, struct leak, leak) {
		sorted[count++] = leak;
		total += leak->count;
	}
	qsort(sorted, count, sizeof(struct leak *), by_count);
	if (total)
		fields_words(out, "Descriptors left open: %" PRIu64 "\n", total);
	else
		fields_words(out, "No descriptor that was seen being opened was left open.\n");
	for (size_t i = 0; i < count; i++) {
		write_leak(leaks, out, sorted[i]);
		buffer_release(&sorted[i]->examples);
	}
	gaps_write_left_out(out, "descriptors", leaks->left_out);
	if (sink->threads->count)
		gaps_write_cut_short(out, sink->threads->count);
	gaps_write(out, &leaks->gaps);
	output_flush(leaks->output);
	map_release(&leaks->by_origin, free);
	stack_tally_release(&leaks->origins);
	stack_lines_release(&leaks->stack_lines);
	free(leaks);
	return true;
}

struct sink *leaks_new(const struct overview_options *options, struct output *output)
{
	struct leaks *leaks = xcalloc(1, sizeof *leaks);

	*leaks = (struct leaks){.sink = {.accept = accept_event,
					 .finish = finish_leaks,
					 .needs = NEEDS_DESCRIPTORS | NEEDS_FILE_NAMES |
						  NEEDS_PROCESS | NEEDS_RECENT_NAME |
						  NEEDS_OPERATIONS},
				.output = output,
				.as_json = options->as_json,
				.example_limit = options->is_full ? 1000 : EXAMPLE_LIMIT,
				.stack_lines.detail = options->stack_detail};
	return &leaks->sink;
}
