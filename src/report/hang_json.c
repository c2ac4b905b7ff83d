#include "report/additions_json.h"
#include "report/hang_parts.h"
#include "report/json_members.h"

static void write_process(struct buffer *out, struct thread_run process)
{
	json_member_number(out, "{\"type\":\"hang_process\",\"process\":",
			   (uint64_t)process.threads[0]->process);
	if (process_name(process))
		json_member_text(out, ",\"comm\":", process_name(process));
	json_member_number(out, ",\"thread_count\":", process.count);
	buffer_add_text(out, "}\n");
}

static void add_thread(struct buffer *out, const struct blocked_thread *thread)
{
	json_member_number(out, "{\"pid\":", (uint64_t)thread->tid);
	if (thread->name)
		json_member_text(out, ",\"comm\":", thread->name);
	json_member_text(out, ",\"state\":", blocked_thread_state(thread));
	if (thread->in_call) {
		buffer_add_text(out, ",\"call\":");
		buffer_add(out, thread->call.data, thread->call.length);
	}
	if (thread->has_lock)
		json_add_lock(out, &thread->lock);
	buffer_add_char(out, '}');
}

static void write_group(struct buffer *out, struct thread_run group, enum stack_detail detail)
{
	json_member_number(
		out, "{\"type\":\"hang_group\",\"process\":", (uint64_t)group.threads[0]->process);
	for (size_t i = 0; i < group.count; i++) {
		buffer_add_text(out, i ? "," : ",\"threads\":[");
		add_thread(out, group.threads[i]);
	}
	buffer_add_char(out, ']');
	if (group.threads[0]->has_stack)
		json_add_stack(out, &group.threads[0]->stack, detail);
	buffer_add_text(out, "}\n");
}

static void write_wait(struct buffer *out, const struct blocked_thread *waiter,
		       UNUSED bool is_first)
{
	json_member_number(out, "{\"type\":\"hang_wait\",\"pid\":", (uint64_t)waiter->tid);
	json_add_lock(out, &waiter->lock);
	buffer_add_text(out, waiter->timed ? ",\"timed\":true" : "");
	if (waiter->absence != HOLDER_PRESENT)
		json_member_text(out, ",\"holder_state\":",
				 waiter->absence == HOLDER_EXITED ? "exited" : "unseen");
	buffer_add_text(out, "}\n");
}

static void write_cycle(struct buffer *out, const struct blocked_thread *start)
{
	json_member_text(out, "{\"type\":", cycle_is_deadlock(start) ? "deadlock" : "timed_cycle");
	CYCLE_FOR_EACH(start, member)
		json_member_number(out, member == start ? ",\"pids\":[" : ",",
				   (uint64_t)member->tid);
	buffer_add_text(out, "]}\n");
}

const struct hang_writer hang_as_json = {write_process, write_group, write_wait, write_cycle};
