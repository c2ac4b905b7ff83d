/* Each process with its threads, grouped by their stacks, and its goroutines or tasks. */
#include "base/memory.h"
#include "report/additions.h"
#include "report/hang/parts.h"

#define SHOWN_COMMAND_LENGTH 200
#define SHOWN_NAMES 8

static int compare_numbers(uint64_t a, uint64_t b)
{
	return (a > b) - (a < b);
}

/* Which of the interpreter's instructions runs a line makes no difference. */
static int compare_frames(const struct frame *a, const struct frame *b)
{
	if (!frame_is_interpreted(a) || !frame_is_interpreted(b))
		return frame_is_interpreted(a) != frame_is_interpreted(b)
			       ? frame_is_interpreted(a) - frame_is_interpreted(b)
			       : compare_numbers(a->id, b->id);

	int order = strcmp(a->symbol ? a->symbol : "", b->symbol ? b->symbol : "");

	order = order ? order : strcmp(a->file ? a->file : "", b->file ? b->file : "");
	return order ? order : compare_numbers(a->line, b->line);
}

static int compare_stacks(const struct stack *a, const struct stack *b)
{
	if (!a || !b)
		return !b - !a;
	for (size_t i = 0; i < min_u64(a->count, b->count); i++) {
		if (compare_frames(a->frames[i], b->frames[i]))
			return compare_frames(a->frames[i], b->frames[i]);
	}
	return a->count != b->count ? compare_numbers(a->count, b->count)
				    : compare_numbers(a->end, b->end);
}

static int by_stack_then_tid(const void *left, const void *right)
{
	const struct blocked_thread *a = *(struct blocked_thread *const *)left;
	const struct blocked_thread *b = *(struct blocked_thread *const *)right;
	int order = compare_stacks(a->stack.known, b->stack.known);

	return order ? order : compare_numbers((uint64_t)a->tid, (uint64_t)b->tid);
}

static int by_first_tid(const void *left, const void *right)
{
	const struct thread_run *a = left;
	const struct thread_run *b = right;

	return compare_numbers((uint64_t)a->threads[0]->tid, (uint64_t)b->threads[0]->tid);
}

/* Two stacks that broke off at the same frame may differ in all the rest. */
static bool is_comparable(const struct stack *stack)
{
	return stack && (stack->end == STACK_COMPLETE || stack->end == STACK_TOO_DEEP);
}

void describe_thread_name(struct fields out, const struct blocked_thread *thread)
{
	const char *name = thread->given_name ? thread->given_name : thread->name;

	if (out.as_json || !name)
		return;
	field_text(out, NULL, " (", name);
	fields_words(out, ")");
}

/* A server that has changed its title has NULs after that. */
static void describe_command(struct fields out, struct buffer *line)
{
	size_t length = line->length, start = out.to->length;

	while (length && !line->data[length - 1])
		length--;
	if (!length)
		return;
	buffer_string(line);
	fields_open(out, "command", '[');
	for (size_t at = 0; at < length; at += strlen(line->data + at) + 1)
		field_text(out, NULL, at ? " " : "\nCommand: ", line->data + at);
	fields_close(out, ']');
	if (!out.as_json && out.to->length > start + SHOWN_COMMAND_LENGTH) {
		out.to->length = start + SHOWN_COMMAND_LENGTH;
		fields_words(out, "...");
	}
}

static void write_heading(struct fields out, const struct blocked_process *process)
{
	struct blocked_thread *leader = process->leader;

	fields_begin_line(out, "hang_process");
	field_signed(out, "process", "\nProcess ", process->pid);
	if (leader->tid == process->pid && leader->name) {
		field_text(out, "comm", " (", leader->name);
		fields_words(out, ")");
	}
	field_number(out, "thread_count", ", ", process->run.count);
	fields_words(out, process->run.count == 1 ? " thread" : " threads");
	describe_command(out, &leader->command_line);
	field_flag(out, "followed", JSON_ONLY, leader->was_followed);
	fields_end_line(out);
}

/* All that follows its tid. */
static void describe_thread(struct fields out, const struct blocked_thread *thread)
{
	const char *state = blocked_thread_state(thread);
	bool is_plain = strcmp(state, "blocked") == 0;

	field_text(out, "comm", JSON_ONLY, thread->name);
	field_text(out, "name", JSON_ONLY, thread->given_name);
	describe_thread_name(out, thread);
	fields_words(out, ": ");
	field_choice(out, "state", state,
		     is_plain                           ? ""
		     : thread->state || thread->in_call ? state
							: "in no recorded call");
	if (thread->in_call)
		field_spelled(out, "call", is_plain ? "" : " in ", buffer_bytes(&thread->call));
	if (thread->has_lock) {
		describe_lock(out, " /* ", &thread->lock);
		fields_words(out, " */");
	}
}

static bool look_alike(const struct blocked_thread *a, const struct blocked_thread *b)
{
	AUTO_BUFFER struct buffer first = {0};
	AUTO_BUFFER struct buffer second = {0};

	describe_thread(text_fields(&first), a);
	describe_thread(text_fields(&second), b);
	return strcmp(buffer_string(&first), buffer_string(&second)) == 0;
}

static void write_group(struct hang_page *page, struct thread_run group)
{
	const struct stack *stack = group.threads[0]->stack.known;
	struct fields out = page->out;

	fields_begin_line(out, "hang_group");
	field_signed(out, "process", JSON_ONLY, group.threads[0]->process);
	fields_words(out, "\n");
	if (group.count > 1)
		fields_words(out, "%zu threads with the same %s:\n", group.count,
			     stack->end == STACK_COMPLETE ? "stack" : "innermost frames");
	fields_open(out, "threads", '[');
	for (size_t i = 0; i < group.count; i++) {
		fields_open(out, NULL, '{');
		field_signed(out, "pid", "", group.threads[i]->tid);
		if (!out.as_json && i + 1 < group.count &&
		    look_alike(group.threads[i], group.threads[i + 1])) {
			fields_words(out, ", ");
			continue;
		}
		describe_thread(out, group.threads[i]);
		fields_words(out, "\n");
		fields_close(out, '}');
	}
	fields_close(out, ']');
	describe_stack(out, &page->stack_lines, stack);
	if (out.as_json)
		fields_end_line(out);
}

/* Idle threads */

/* Whether it runs only the code that a JVM or Go has for itself. */
static bool is_housekeeping(const struct stack *stack)
{
	bool has_runtime = false;

	for (size_t i = 0; stack && i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];
		struct bytes symbol = bytes_of(frame->symbol ? frame->symbol : "");
		bool is_runtime =
			frame->kind == FRAME_JAVA
				? bytes_remove_prefix(&symbol, "java.") ||
					  bytes_remove_prefix(&symbol, "jdk.")
				: (frame->module && strstr(frame->module, "/libjvm.so")) ||
					  bytes_remove_prefix(&symbol, "runtime.");

		if ((frame_is_interpreted(frame) && !is_runtime) ||
		    bytes_remove_prefix(&symbol, "main."))
			return false;
		has_runtime |= is_runtime;
	}
	return has_runtime && stack->end == STACK_COMPLETE;
}

static bool is_idle(struct thread_run group)
{
	for (size_t i = 0; i < group.count; i++) {
		const struct blocked_thread *thread = group.threads[i];

		if (!thread->in_call || thread->state == 'D' || thread->holds_awaited_lock ||
		    waits_for_holder(thread) || thread->resources.count ||
		    thread == thread->family->leader ||
		    (thread->has_lock ? thread->lock.kind > LOCK_SEMAPHORE
				      : !syscall_has(thread->syscall, CALL_SLEEPS)))
			return false;
	}
	return group.count > 1 || is_housekeeping(group.threads[0]->stack.known);
}

static void write_idle_group(struct fields out, struct thread_run group)
{
	const struct blocked_thread *first = group.threads[0];

	fields_words(out, "  %d", first->tid);
	describe_thread_name(out, first);
	if (group.count > 1)
		fields_words(out, " and %zu more with the same stack", group.count - 1);
	fields_words(out, ": %s",
		     first->has_lock && first->lock.kind ? lock_kind_name(first->lock.kind)
		     : first->syscall                    ? first->syscall->name
							 : "");
	if (first->has_lock && first->lock.name && !strstr(first->lock.name, LOCK_SITE_SEPARATOR))
		field_text(out, NULL, " ", first->lock.name);
	if (first->has_lock)
		field_text(out, NULL, " in ", first->lock.site);
	fields_words(out, "\n");
}

/* Tasks */

static void describe_task_names(struct fields out, const struct task_group *group, size_t limit)
{
	const char *name = group->names.data;

	fields_open(out, "tasks", '[');
	for (size_t i = 0; i < min_u64(group->count, limit); i++, name += strlen(name) + 1)
		field_text(out, NULL, i ? ", " : " ", name);
	fields_close(out, ']');
	if (group->count > limit)
		fields_words(out, " and %zu more", group->count - limit);
}

static void write_tasks(struct hang_page *page, const struct task_group *group, bool is_folded)
{
	const struct stack *stack = group->stack.known;
	struct fields out = page->out;

	fields_begin_line(out, "hang_tasks");
	field_signed(out, "process", JSON_ONLY, group->process);
	fields_words(out, is_folded ? "  " : "\n");
	field_choice(out, "kind", group->are_goroutines ? "goroutine" : "asyncio",
		     group->are_goroutines ? "goroutine" : "asyncio task");
	fields_words(out, "%s", group->count > 1 ? "s" : "");
	describe_task_names(out, group,
			    out.as_json || page->threads->is_full ? SIZE_MAX : SHOWN_NAMES);
	field_text(out, "state", ": ", group->state);
	field_text(out, "awaits", " for ", group->awaited);
	fields_words(out, "\n");
	if (!is_folded)
		describe_stack(out, &page->stack_lines, stack);
	if (out.as_json)
		fields_end_line(out);
}

static bool is_runtimes_own(const struct task_group *group)
{
	const struct stack *stack = group->stack.known;

	for (size_t i = 0; stack && i < stack->count; i++) {
		struct bytes symbol =
			bytes_of(stack->frames[i]->symbol ? stack->frames[i]->symbol : "");

		if (!bytes_remove_prefix(&symbol, "runtime."))
			return false;
	}
	return stack && group->are_goroutines;
}

/* Writes either what is shown in full, or what is folded. */
static void write_members(struct hang_page *page, pid_t pid, const struct thread_run *groups,
			  size_t count, bool folded)
{
	const struct task_group *const *tasks = (const void *)page->threads->groups_in_order.data;
	size_t task_count = page->threads->groups_in_order.length / sizeof(struct task_group *);
	bool may_fold = !page->out.as_json && !page->threads->is_full;
	const char *heading = folded ? "\nIdle, and shown in full with -k:\n" : "";

	for (size_t i = 0; i < count + task_count; i++) {
		if (i < count ? (may_fold && is_idle(groups[i])) != folded
			      : tasks[i - count]->process != pid ||
					(may_fold && is_runtimes_own(tasks[i - count])) != folded)
			continue;
		fields_words(page->out, "%s", heading);
		heading = "";
		if (i >= count)
			write_tasks(page, tasks[i - count], folded);
		else if (folded)
			write_idle_group(page->out, groups[i]);
		else
			write_group(page, groups[i]);
		output_commit(page->output);
	}
}

void hang_write_process(struct hang_page *page, const struct blocked_process *process)
{
	AUTO_FREE struct thread_run *groups = xcalloc(process->run.count, sizeof *groups);
	struct blocked_thread **threads = process->run.threads;
	size_t count = 0;

	write_heading(page->out, process);
	qsort(threads, process->run.count, sizeof(struct blocked_thread *), by_stack_then_tid);
	for (size_t i = 0; i < process->run.count; i++) {
		if (!i || !is_comparable(threads[i]->stack.known) ||
		    compare_stacks(threads[i - 1]->stack.known, threads[i]->stack.known))
			groups[count++].threads = &threads[i];
		groups[count - 1].count++;
	}
	qsort(groups, count, sizeof *groups, by_first_tid);
	write_members(page, process->pid, groups, count, false);
	write_members(page, process->pid, groups, count, true);
}
