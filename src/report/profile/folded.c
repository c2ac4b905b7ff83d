#include "report/profile/folded.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/memory.h"
#include "report/format.h"
#include "report/stacks.h"

/* The program chooses these names, and must not be able to forge a frame or a line. */
static void add_name(struct buffer *path, const char *name)
{
	for (const uint8_t *byte = (const uint8_t *)name; *byte; byte++) {
		if (*byte >= ' ' && *byte <= '~' && *byte != ';' && *byte != '\\') {
			buffer_add_char(path, (char)*byte);
		} else {
			buffer_add_char(path, '\\');
			buffer_add_digits(path, *byte, 8, 3, '0');
		}
	}
}

static void add_frame(struct buffer *path, const struct frame *frame)
{
	const char *module = frame->module ? frame->module : "[unknown]";
	const char *slash = strrchr(module, '/');

	if (frame->symbol && *frame->symbol) {
		add_name(path, frame->symbol);
		if (frame_is_interpreted(frame) && frame->file && frame->kind != FRAME_JAVA) {
			buffer_add_text(path, " (");
			add_name(path, base_name(frame->file));
			buffer_add_char(path, ')');
		}
	} else if (*module == '[') {
		add_name(path, module);
	} else {
		buffer_add_char(path, '[');
		add_name(path, slash ? slash + 1 : module);
		buffer_add_char(path, ']');
	}
	buffer_add_char(path, ';');
}

static char *path_of(const struct tallied_stack *entry, enum stack_detail detail)
{
	static const char *const roots[] = {[STACK_COMPLETE] = "",
					    [STACK_TOO_DEEP] = "[too many frames];",
					    [STACK_BROKEN] = "[unknown callers];",
					    [STACK_CUT_SHORT] = "[stack truncated];"};
	AUTO_BUFFER struct buffer path = {0};
	struct kept_stack shown = {0};

	stack_keep_folded(&shown, &entry->stack);
	buffer_add_text(&path, roots[entry->stack.end]);
	for (size_t i = shown.stack.count; i-- > 0;) {
		const struct frame *frame = shown.stack.frames[i];

		if (!frame->inlined || frame->kind || detail == STACK_INLINE)
			add_frame(&path, frame);
	}
	buffer_release(&shown.frames);
	if (entry->activity)
		add_name(&path, entry->activity);
	else
		format_call_name(&path, entry->syscall, entry->number);
	return xstrdup(buffer_string(&path));
}

static int compare_paths(const void *left, const void *right)
{
	return strcmp(((const struct folded_stack *)left)->path,
		      ((const struct folded_stack *)right)->path);
}

struct folded_stacks fold_stacks(const struct stack_tally *tally, enum stack_detail detail)
{
	size_t count;
	AUTO_FREE const struct tallied_stack **list = stack_tally_list(tally, &count);
	struct folded_stack *items = xcalloc(count + 1, sizeof *items);
	size_t kept = 0;
	bool has_activities = false;

	for (size_t i = 0; i < count; i++) {
		items[i] = (struct folded_stack){path_of(list[i], detail), list[i]->calls,
						 list[i]->errors, list[i]->wall_ns};
		has_activities |= list[i]->activity != NULL;
	}
	qsort(items, count, sizeof *items, compare_paths);

	/* Calls from different places in the same functions have one path. */
	for (size_t i = 0; i < count; i++) {
		if (!kept || compare_paths(&items[kept - 1], &items[i]) != 0) {
			items[kept++] = items[i];
			continue;
		}
		items[kept - 1].calls += items[i].calls;
		items[kept - 1].errors += items[i].errors;
		items[kept - 1].wall_ns += items[i].wall_ns;
		free(items[i].path);
	}
	return (struct folded_stacks){items, kept, has_activities};
}

void folded_stacks_release(struct folded_stacks *stacks)
{
	for (size_t i = 0; i < stacks->count; i++)
		free(stacks->items[i].path);
	free(stacks->items);
}

void folded_write(const struct folded_stacks *stacks, enum stack_weight weight,
		  struct output *output)
{
	for (size_t i = 0; i < stacks->count; i++) {
		const struct folded_stack *stack = &stacks->items[i];
		/* Readers drop a stack that weighs nothing. */
		uint64_t microseconds = max_u64((stack->wall_ns + NS_PER_US / 2) / NS_PER_US, 1);

		buffer_add_text(&output->pending, stack->path);
		buffer_add_char(&output->pending, ' ');
		buffer_add_unsigned(&output->pending,
				    weight == WEIGHT_CALLS ? stack->calls : microseconds);
		buffer_add_char(&output->pending, '\n');
		output_commit(output);
	}
}
