#include "report/stack_tally.h"

#include "base/memory.h"
#include "emit/spelling.h"
#include "report/format.h"
#include "report/stacks.h"

#define FRAME_SIZE sizeof(const struct frame *)

/* What is on top of a stack. */
struct leaf {
	const struct syscall *syscall;
	uint64_t number;
	const char *activity;
};

static const struct stack unknown_stack = {.end = STACK_BROKEN};

static uint64_t hash_of(struct leaf leaf, const struct stack *stack)
{
	uint64_t hash = leaf.number;

	for (size_t i = 0; i < stack->count; i++)
		hash = (hash ^ hash >> 29 ^ stack->frames[i]->id) * UINT64_C(0x9e3779b97f4a7c15);
	return hash;
}

static bool has_leaf(const struct tallied_stack *entry, struct leaf leaf)
{
	if (entry->activity || leaf.activity)
		return entry->activity && leaf.activity &&
		       strcmp(entry->activity, leaf.activity) == 0;
	return entry->syscall == leaf.syscall && (leaf.syscall || entry->number == leaf.number);
}

static bool matches(const struct tallied_stack *entry, struct leaf leaf, const struct stack *stack)
{
	return has_leaf(entry, leaf) && entry->stack.end == stack->end &&
	       entry->stack.count == stack->count &&
	       (!stack->count ||
		memcmp(entry->frames, stack->frames, stack->count * FRAME_SIZE) == 0);
}

static struct tallied_stack *entry_for(struct stack_tally *tally, struct leaf leaf,
				       const struct stack *stack)
{
	uint64_t hash = hash_of(leaf, stack);
	struct tallied_stack *first = map_get(&tally->by_hash, hash);
	struct tallied_stack *entry;

	for (entry = first; entry; entry = entry->next_with_hash) {
		if (matches(entry, leaf, stack))
			return entry;
	}
	entry = xcalloc(1, sizeof *entry + stack->count * FRAME_SIZE);
	entry->syscall = leaf.syscall;
	entry->number = leaf.number;
	entry->activity = leaf.activity ? xstrdup(leaf.activity) : NULL;
	entry->stack = (struct stack){entry->frames, stack->count, stack->end};
	entry->serial = tally->count++;
	entry->next_with_hash = first;
	for (size_t i = 0; i < stack->count; i++)
		entry->frames[i] = stack->frames[i];
	map_put(&tally->by_hash, hash, entry);
	return entry;
}

static void begin_call(struct stack_tally *tally, struct tallied_stack **running,
		       const struct event *event)
{
	static const struct stack empty = {.end = STACK_COMPLETE};
	/* Our own frames would pass for the program's. */
	bool starts_command = event->tid == tally->launcher && call_has(event->call, CALL_EXECS);
	const struct stack *stack = starts_command ? &empty : event->source->stack(event->source);
	struct leaf leaf = {event->call->syscall, event->call->number, NULL};

	tally->launcher = 0;
	*running = entry_for(tally, leaf, stack ? stack : &unknown_stack);
}

static uint64_t less(uint64_t ns, uint64_t taken_ns)
{
	return ns - min_u64(ns, taken_ns);
}

static void end_call(struct stack_tally *tally, struct tallied_stack *entry,
		     const struct event *event)
{
	const struct call *call = event->call;
	uint64_t wall_ns = less(event->monotonic_ns, call->entered_ns);

	if (call->state == CALL_RETURNED) {
		wall_ns = call->wall_ns;
		/* Or many short calls would outweigh the computing between them. */
		if (tally->selection->samples && call->schedule)
			wall_ns = less(wall_ns, call->schedule->tracer_ns);
		entry->errors += call->error != 0;
		entry->system_ns += less(call->system_ns, tally->overhead_ns);
	}
	entry->calls++;
	entry->wall_ns += less(wall_ns, tally->overhead_ns);
}

static void add_activity(struct stack_tally *tally, const struct event *event)
{

	const struct stack *stack = event->source->stack(event->source);
	struct leaf leaf = {.activity = event->kind == EVENT_MARKER   ? event->marker->name
					: event->kind == EVENT_SAMPLE ? "[cpu]"
								      : "[page fault]"};
	struct tallied_stack *entry = entry_for(tally, leaf, stack ? stack : &unknown_stack);

	entry->calls++;
	if (event->kind == EVENT_SAMPLE)
		entry->wall_ns += tally->sample_period_ns = event->sample_period_ns;
}

/* Their time was spent all the same, and without it the waiting would look larger than it was. */
static void add_lost_samples(struct stack_tally *tally, uint64_t count)
{
	struct tallied_stack *entry =
		entry_for(tally, (struct leaf){.activity = "[lost samples]"}, &unknown_stack);

	entry->calls += count;
	entry->wall_ns += count * tally->sample_period_ns;
}

void stack_tally_accept(struct stack_tally *tally, struct tallied_stack **running,
			const struct event *event)
{
	if (event->kind == EVENT_ATTACHED && event->attached.origin == ORIGIN_LAUNCHED)
		tally->launcher = event->tid;
	else if (event->kind == EVENT_CALL_ENTRY)
		begin_call(tally, running, event);
	else if (event->kind == EVENT_CALL_EXIT && event->is_selected)
		end_call(tally, *running, event);
	else if (event_is(event, EVENT_IS_ACTIVITY))
		add_activity(tally, event);
	else if (event->kind == EVENT_LOSS && event->loss.kind == LOST_SAMPLES)
		add_lost_samples(tally, event->loss.count);
}

void tallied_stack_name(struct buffer *text, const struct tallied_stack *entry)
{
	if (entry->activity)
		spell_name(text, entry->activity);
	else
		format_call_name(text, entry->syscall, entry->number);
}

const struct tallied_stack **stack_tally_list(const struct stack_tally *tally, size_t *count)
{
	const struct tallied_stack **list =
		xcalloc(tally->count + 1, sizeof(struct tallied_stack *));

	*count = 0;
	MAP_FOR_EACH(&tally->by_hash, struct tallied_stack, first) {
		for (struct tallied_stack *entry = first; entry; entry = entry->next_with_hash) {
			if (entry->calls)
				list[(*count)++] = entry;
		}
	}
	return list;
}

static void free_chain(void *first)
{
	for (struct tallied_stack *entry = first, *next; entry; entry = next) {
		next = entry->next_with_hash;
		free(entry->activity);
		free(entry);
	}
}

void stack_tally_release(struct stack_tally *tally)
{
	map_release(&tally->by_hash, free_chain);
}
