#include "report/additions_text.h"
#include "report/hang_parts.h"
#include "report/stack_lines.h"

static void add_name(struct buffer *out, const char *name)
{
	if (!name)
		return;
	buffer_add_text(out, " (");
	text_add_name(out, name);
	buffer_add_char(out, ')');
}

static void write_process(struct buffer *out, struct thread_run process)
{
	buffer_printf(out, "Process %d", process.threads[0]->process);
	add_name(out, process_name(process));
	buffer_printf(out, ", %zu thread%s\n", process.count, process.count == 1 ? "" : "s");
}

/* All of a thread's line that follows its tid. */
static void describe(struct buffer *line, const struct blocked_thread *thread)
{
	const char *state = blocked_thread_state(thread);

	line->length = 0;
	add_name(line, thread->name);
	buffer_add_text(line, ": ");
	if (!thread->in_call) {
		buffer_add_text(line, thread->state ? state : "in no recorded call");
		return;
	}
	if (strcmp(state, "blocked") != 0)
		buffer_printf(line, "%s in ", state);
	buffer_add(line, thread->call.data, thread->call.length);
	if (thread->has_lock) {
		buffer_add_text(line, " /* ");
		text_add_lock(line, &thread->lock);
		buffer_add_text(line, " */");
	}
}

static void write_group(struct buffer *out, struct thread_run group, enum stack_detail detail)
{
	AUTO_BUFFER struct buffer line = {0};
	AUTO_BUFFER struct buffer next = {0};
	struct stack_lines lines = {.detail = detail};

	buffer_add_char(out, '\n');
	if (group.count > 1)
		buffer_printf(out, "%zu threads with the same %s:\n", group.count,
			      group.threads[0]->stack.end == STACK_COMPLETE ? "stack"
									    : "innermost frames");
	for (size_t i = 0; i < group.count;) {
		describe(&line, group.threads[i]);
		buffer_add_signed(out, group.threads[i]->tid);
		while (++i < group.count) {
			describe(&next, group.threads[i]);
			if (strcmp(buffer_string(&line), buffer_string(&next)) != 0)
				break;
			buffer_printf(out, ", %d", group.threads[i]->tid);
		}
		buffer_printf(out, "%s\n", buffer_string(&line));
	}
	if (group.threads[0]->has_stack)
		stack_lines_add(&lines, out, &group.threads[0]->stack);
	stack_lines_release(&lines);
}

static void add_holder(struct buffer *out, const struct blocked_thread *waiter)
{
	if (waiter->awaited == waiter)
		buffer_add_text(out, " itself");
	else if (waiter->awaited)
		add_name(out, waiter->awaited->name);
	else if (waiter->absence == HOLDER_EXITED)
		buffer_add_text(out, ", which has exited or was left behind by fork");
	else if (waiter->absence == HOLDER_UNSEEN)
		buffer_add_text(out, ", which is not among these threads");
	else
		buffer_add_text(out, ", whose holder is not known");
}

static void add_wait(struct buffer *out, const struct blocked_thread *waiter)
{
	buffer_printf(out, "  %d", waiter->tid);
	add_name(out, waiter->name);
	buffer_add_text(out, waiter->timed ? " waits, with a time-out, " : " waits ");
	if (waiter->lock.kind == LOCK_JOIN) {
		buffer_printf(out, "to join %d", waiter->lock.holder);
	} else {
		buffer_add_text(out, "for ");
		text_add_lock(out, &waiter->lock);
	}
	add_holder(out, waiter);
	buffer_add_char(out, '\n');
}

static void write_wait(struct buffer *out, const struct blocked_thread *waiter, bool is_first)
{
	buffer_add_text(out, is_first ? "\nWho waits for whom:\n" : "");
	add_wait(out, waiter);
}

static void write_cycle(struct buffer *out, const struct blocked_thread *start)
{
	buffer_add_text(out, cycle_is_deadlock(start) ? "\nDEADLOCK: "
						      : "\nA cycle that a time-out may break: ");
	CYCLE_FOR_EACH(start, member)
		buffer_printf(out, "%d -> ", member->tid);
	buffer_printf(out, "%d\n", start->tid);
	CYCLE_FOR_EACH(start, member)
		add_wait(out, member);
}

const struct hang_writer hang_as_text = {write_process, write_group, write_wait, write_cycle};
