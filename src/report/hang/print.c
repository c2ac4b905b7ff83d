#include "report/hang/print.h"

#include "report/additions.h"
#include "report/hang/wait_graph.h"

static void describe_name(struct fields out, const char *name)
{
	field_text(out, "comm", " (", name);
	if (name)
		fields_words(out, ")");
}

void hang_print_process(struct fields out, struct thread_run process)
{
	fields_begin_line(out, "hang_process");
	field_signed(out, "process", "Process ", process.threads[0]->process);
	for (size_t i = 0; i < process.count; i++) {
		if (process.threads[i]->tid == process.threads[i]->process)
			describe_name(out, process.threads[i]->name);
	}
	field_number(out, "thread_count", ", ", process.count);
	fields_words(out, process.count == 1 ? " thread" : " threads");
	fields_end_line(out);
}

/* All that follows its tid. */
static void describe_thread(struct fields out, const struct blocked_thread *thread)
{
	const char *state = blocked_thread_state(thread);
	bool is_plain = strcmp(state, "blocked") == 0;

	describe_name(out, thread->name);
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

void hang_print_group(struct fields out, struct thread_run group, struct stack_lines *lines)
{
	const struct stack *stack = group.threads[0]->stack.known;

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
	describe_stack(out, lines, stack);
	if (out.as_json)
		fields_end_line(out);
}

void hang_print_wait(struct fields out, const struct blocked_thread *waiter)
{
	bool joins = waiter->lock.kind == LOCK_JOIN;

	fields_begin_line(out, "hang_wait");
	field_signed(out, "pid", "  ", waiter->tid);
	if (!out.as_json)
		describe_name(out, waiter->name);
	fields_words(out, waiter->timed ? " waits, with a time-out, " : " waits ");
	describe_lock(out, joins ? JSON_ONLY : "for ", &waiter->lock);
	if (joins)
		fields_words(out, "to join %d", waiter->lock.holder);
	field_flag(out, "timed", JSON_ONLY, waiter->timed);
	if (waiter->absence == HOLDER_EXITED)
		field_choice(out, "holder_state", "exited",
			     ", which has exited or was left behind by fork");
	else if (waiter->absence == HOLDER_UNSEEN)
		field_choice(out, "holder_state", "unseen", ", which is not among these threads");
	else if (!waiter->awaited || waiter->awaited == waiter)
		fields_words(out, waiter->awaited ? " itself" : ", whose holder is not known");
	else if (!out.as_json)
		describe_name(out, waiter->awaited->name);
	fields_end_line(out);
}

void hang_print_cycle(struct fields out, const struct blocked_thread *start)
{
	bool is_deadlock = cycle_is_deadlock(start);

	fields_begin_line(out, is_deadlock ? "deadlock" : "timed_cycle");
	fields_words(out, is_deadlock ? "\nDEADLOCK: " : "\nA cycle that a time-out may break: ");
	fields_open(out, "pids", '[');
	CYCLE_FOR_EACH(start, member)
		field_signed(out, NULL, member == start ? "" : " -> ", member->tid);
	fields_close(out, ']');
	fields_words(out, " -> %d", start->tid);
	fields_end_line(out);
	CYCLE_FOR_EACH(start, member) {
		if (!out.as_json)
			hang_print_wait(out, member);
	}
}
