#include "report/overview/processes.h"

#include "base/files.h"
#include "base/memory.h"
#include "report/gaps.h"
#include "report/json_events.h"

#include <inttypes.h>
#include <stdlib.h>

#define PROCESS_LIMIT 16384
#define DEPTH_LIMIT 64
#define ARGUMENT_LIMIT 64
#define COMMAND_LIMIT 1024
/* More runs of one program than this share a line, whatever their arguments. */
#define DISTINCT_COMMAND_LIMIT 4
#define SHOWN_LINE_LIMIT 14
#define SHOWN_COMMAND_WIDTH 70

static size_t depth_of(const struct process *process)
{
	size_t depth = 0;

	for (; process->parent; process = process->parent)
		depth++;
	return depth;
}

struct process *process_begin(struct process_tree *tree, struct process *parent,
			      const struct event *attached)
{
	struct process *process = xcalloc(1, sizeof *process), **place;

	*process = (struct process){
		.pid = attached->thread->process,
		.is_copy = parent,
		.count = 1,
		.started_ns = attached->monotonic_ns,
		.parent = parent && depth_of(parent) < DEPTH_LIMIT ? parent : &tree->root};
	if (parent)
		buffer_add(&process->command, parent->command.data, parent->command.length);
	else
		buffer_add(&process->command, attached->thread->identity.name,
			   strlen(attached->thread->identity.name) + 1);
	for (place = &process->parent->first_child; *place;)
		place = &(*place)->next;
	*place = process;
	process->parent->living_children++;
	tree->count++;
	return process;
}

bool process_read_command(const struct event *entry, uint32_t limit, struct buffer *command)
{
	const struct call *call = entry->call;
	size_t word = abi_word_size(call->abi);
	remote_ptr list = call->args[call->syscall->arg_count > 3 ? 2 : 1], text;
	AUTO_BUFFER struct buffer argument = {0};
	bool is_cut = false;

	command->length = 0;
	for (size_t i = 0;
	     !is_cut && list && (text = source_read_word(entry->source, list + i * word, word));
	     i++) {
		if (i >= min_u64(limit, ARGUMENT_LIMIT) || command->length > COMMAND_LIMIT ||
		    !source_read_string(entry->source, text,
					(uint32_t)min_u64(limit, COMMAND_LIMIT), &argument,
					&is_cut))
			return false;
		buffer_add(command, buffer_string(&argument), argument.length + 1);
	}
	return !is_cut;
}

const char *process_name(const struct process *process)
{
	return process->command.length ? base_name(process->command.data) : "";
}

/* Folding */

static bool have_same_command(const struct process *a, const struct process *b)
{
	return a->command.length == b->command.length &&
	       (!a->command.length ||
		memcmp(a->command.data, b->command.data, a->command.length) == 0);
}

static bool is_over(const struct process *process)
{
	return !process->thread_count && !process->living_children;
}

static bool are_alike(const struct process *a, const struct process *b)
{
	return a != b && is_over(a) && a->is_copy == b->is_copy &&
	       a->ending.kind == b->ending.kind && a->ending.code == b->ending.code &&
	       strcmp(process_name(a), process_name(b)) == 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it. */
static size_t free_process(struct process *process)
{
	size_t count = process->count;

	for (struct process *child = process->first_child, *next; child; child = next) {
		next = child->next;
		count += free_process(child);
	}
	buffer_release(&process->command);
	free(process);
	return count;
}

static void unlink_process(struct process *process)
{
	struct process **place = &process->parent->first_child;

	while (*place != process)
		place = &(*place)->next;
	*place = process->next;
	process->next = NULL;
}

static void fold(struct process_tree *tree, struct process *process);

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it. */
static void merge(struct process_tree *tree, struct process *kept, struct process *gone)
{
	kept->commands_differ |= gone->commands_differ || !have_same_command(kept, gone);
	kept->lacks_cpu |= gone->lacks_cpu;
	kept->count += gone->count;
	kept->wall_ns += gone->wall_ns;
	kept->cpu_ns += gone->cpu_ns;
	unlink_process(gone);
	for (struct process *child, **last; (child = gone->first_child);) {
		unlink_process(child);
		for (last = &kept->first_child; *last;)
			last = &(*last)->next;
		*last = child;
		child->parent = kept;
		fold(tree, child);
	}
	free_process(gone);
	tree->count--;
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it. */
static void fold(struct process_tree *tree, struct process *process)
{
	struct process *first = NULL;
	size_t alike = 0;

	for (struct process *other = process->parent->first_child; other; other = other->next) {
		if (!are_alike(other, process))
			continue;
		if (other->commands_differ || have_same_command(other, process)) {
			merge(tree, other, process);
			return;
		}
		first = first ? first : other;
		alike++;
	}
	if (alike < DISTINCT_COMMAND_LIMIT)
		return;
	for (struct process *other = process->parent->first_child, *next; other; other = next) {
		next = other->next;
		if (are_alike(other, first))
			merge(tree, first, other);
	}
}

void process_end(struct process_tree *tree, struct process *process, uint64_t now_ns)
{
	process->wall_ns = now_ns - min_u64(process->started_ns, now_ns);
	while (process->parent && is_over(process)) {
		struct process *parent = process->parent;

		parent->living_children--;
		if (tree->count <= PROCESS_LIMIT || process->first_child) {
			fold(tree, process);
		} else {
			unlink_process(process);
			tree->left_out += free_process(process);
			tree->count--;
		}
		process = parent;
	}
}

/* Writing */

void describe_ending(struct fields out, const char *label, struct ending ending)
{
	fields_words(out, "%s", label);
	if (ending.kind == EVENT_EXITED)
		field_signed(out, "status", "exited with ", ending.code);
	else if (ending.kind == EVENT_KILLED)
		field_signal(out, "signal", "killed by ", ending.code);
	else
		field_flag(out, "running", "still running", true);
}

struct tree_page {
	struct fields out;
	uint64_t least_weight; /* Of what is shown. */
	size_t width;
	uint64_t last_id;
};

/* What has failed comes first, and then what took longest. A parent weighs at least as its child.
 */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it. */
static uint64_t weigh(const struct process *process, struct buffer *weights)
{
	uint64_t weight = process->wall_ns | (uint64_t)ending_is_bad(process->ending) << 63;

	for (const struct process *child = process->first_child; child; child = child->next)
		weight = max_u64(weight, weigh(child, weights) + 1);
	if (weights && process->parent)
		buffer_add(weights, &weight, sizeof weight);
	return weight;
}

static int by_falling_weight(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a < b) - (a > b);
}

static void describe_command(const struct tree_page *page, const struct process *process)
{
	struct fields out = page->out;
	const struct buffer *command = &process->command;
	size_t room = page->width;
	bool is_cut = process->is_command_cut;

	fields_open(out, "command", '[');
	for (size_t at = 0; at < command->length; at += strlen(command->data + at) + 1) {
		const char *word = at || out.as_json ? command->data + at : process_name(process);
		AUTO_FREE char *shown = xstrndup(word, room);

		field_text(out, NULL, at ? " " : "", shown);
		if (strlen(word) >= room) {
			is_cut = true;
			break;
		}
		room -= strlen(word) + 1;
	}
	fields_close(out, ']');
	field_flag(out, "command_truncated", "...", is_cut);
}

static void write_process(struct tree_page *page, const struct process *process, int depth,
			  uint64_t parent_id)
{
	struct fields out = page->out;

	fields_begin_line(out, "overview_process");
	field_number(out, "id", JSON_ONLY, ++page->last_id);
	if (parent_id)
		field_number(out, "parent_id", JSON_ONLY, parent_id);
	fields_words(out, "%*s", 2 * depth, "");
	field_signed(out, "pid", process->count > 1 ? JSON_ONLY : "", process->pid);
	field_number(out, "count", process->count > 1 ? "" : JSON_ONLY, process->count);
	fields_words(out, process->count > 1 ? " x " : " ");
	describe_command(page, process);
	field_flag(out, "forked", " (fork)", process->is_copy);
	field_flag(out, "arguments_differ", " (arguments differ)", process->commands_differ);
	describe_ending(out, ": ", process->ending);
	field_seconds(out, "wall_ns", ", ", process->wall_ns, 3);
	fields_words(out, " s");
	if (!process->lacks_cpu) {
		field_seconds(out, "cpu_ns", ", CPU ", process->cpu_ns, 3);
		fields_words(out, " s");
	}
	fields_end_line(out);
}

/* Returns how many processes it has left out. */
/* NOLINTNEXTLINE(misc-no-recursion): DEPTH_LIMIT bounds it. */
static uint64_t write_children(struct tree_page *page, const struct process *parent, int depth,
			       uint64_t parent_id)
{
	uint64_t hidden = 0;

	for (const struct process *child = parent->first_child; child; child = child->next) {
		if (!page->least_weight || weigh(child, NULL) >= page->least_weight)
			write_process(page, child, depth, parent_id);
		else
			hidden += child->count;
		hidden += write_children(page, child, depth + 1, page->last_id);
	}
	return hidden;
}

void processes_write(struct fields out, struct process_tree *tree, bool is_full)
{
	struct tree_page page = {out, .width = is_full ? SIZE_MAX : SHOWN_COMMAND_WIDTH};
	AUTO_BUFFER struct buffer weights = {0};

	weigh(&tree->root, &weights);
	if (!is_full && weights.length > SHOWN_LINE_LIMIT * sizeof(uint64_t)) {
		qsort(weights.data, weights.length / sizeof(uint64_t), sizeof(uint64_t),
		      by_falling_weight);
		page.least_weight = ((const uint64_t *)weights.data)[SHOWN_LINE_LIMIT - 1];
	}
	fields_words(out, "\nProcesses:\n");

	uint64_t hidden = write_children(&page, &tree->root, 1, 0);
	if (hidden)
		fields_words(out, "  and %" PRIu64 " more, which -v shows\n", hidden);
	gaps_write_left_out(out, "processes", tree->left_out);
}

void processes_release(struct process_tree *tree)
{
	while (tree->root.first_child) {
		struct process *process = tree->root.first_child;

		unlink_process(process);
		free_process(process);
	}
}
