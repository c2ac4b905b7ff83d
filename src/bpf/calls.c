/* Makes events of the entries and exits in the ring. */
#include "abi/names.h"
#include "base/clock.h"
#include "bpf/engine.h"
#include "tracer/call_reading.h"

static void note_abi(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_head *record, remote_ptr instruction_pointer)
{
	if (thread->abi == record->abi)
		return;
	thread->abi = record->abi;

	struct event event =
		capture_event(capture, thread, EVENT_ABI_CHANGED, record, (struct bytes){0});

	event.instruction_pointer = instruction_pointer;
	publish(capture->publisher, &event);
}

static void show_entry(struct capture *capture, struct bpf_thread *thread,
		       const struct ring_entry *entry, struct bytes chunks)
{
	struct event event = capture_event(capture, thread, EVENT_CALL_ENTRY, &entry->head, chunks);

	event.instruction_pointer = entry->instruction_pointer;
	event.call = &thread->call;
	thread->call.entered_ns = event.monotonic_ns;
	if (capture->locks)
		thread->call.lock = lock_waits_enter(capture, thread, &event);
	thread->call_shown = selection_wants_entry(capture->options.selection, &event);
	if (thread->call_shown)
		publish(capture->publisher, &event);
}

void calls_release_entry(struct capture *capture, struct bpf_thread *thread)
{
	struct buffer *held = &thread->held_entry;
	const size_t size = sizeof(struct ring_entry);

	if (!held->length)
		return;
	show_entry(capture, thread, (const struct ring_entry *)held->data,
		   (struct bytes){(const uint8_t *)held->data + size, held->length - size});
	map_remove(&capture->holding, (uintptr_t)thread);
	buffer_release(held);
	*held = (struct buffer){0};
}

static struct call call_of(const struct bpf_thread *thread, const struct ring_entry *entry)
{
	enum abi abi = entry->head.abi;
	struct call call = {
		.abi = abi,
		.number = (uint64_t)entry->number,
		.syscall = syscall_by_row(abi, entry->row),
		.resumes = entry->resumes == NO_RESUMED_CALL ? thread->interrupted
							     : syscall_by_row(abi, entry->resumes),
		.stack_pointer = entry->stack_pointer,
		.predates_attach =
			entry->head.flags & RING_PREDATES || thread->was_attached_in_call,
		.state = CALL_RUNNING,
	};

	memcpy(call.args, entry->args, sizeof call.args);
	return call;
}

/* A call that the thread was asleep in at the attach is told of again when it ends. */
static bool is_known_already(const struct bpf_thread *thread, const struct ring_entry *entry)
{
	if (entry->head.flags & RING_ADOPTED)
		return thread->has_records;
	return entry->head.flags & RING_PREDATES && thread->call_is_adopted &&
	       thread->call.number == (uint64_t)entry->number &&
	       thread->call.stack_pointer == entry->stack_pointer;
}

void calls_take_entry(struct capture *capture, struct bpf_thread *thread,
		      const struct ring_record *record, struct bytes chunks)
{
	const struct ring_entry *entry = (const struct ring_entry *)record->head;

	if (is_known_already(thread, entry))
		return;
	calls_cut_short(capture, thread, CALL_UNAVAILABLE, &entry->head);
	note_abi(capture, thread, &entry->head, entry->instruction_pointer);
	thread->call = call_of(thread, entry);
	thread->call_started_ns = entry->head.time_ns;
	thread->call_is_adopted = entry->head.flags & RING_ADOPTED;
	if (thread->call_is_adopted && thread->call.syscall && thread->call.syscall->selector_mask)
		call_unwrap_inner(thread->tid, &thread->call);
	thread->was_attached_in_call = false;
	thread->has_records = true;
	thread->is_in_our_network = entry->head.flags & RING_OUR_NETWORK;
	if (!(entry->head.flags & RING_PREDATES))
		call_waits_attend(&thread->waits, entry->head.serial);
	if (!capture->options.has_kernel_frames) {
		show_entry(capture, thread, entry, chunks);
		return;
	}
	buffer_add(&thread->held_entry, entry, sizeof *entry);
	buffer_add(&thread->held_entry, chunks.data, chunks.length);
	map_put(&capture->holding, (uintptr_t)thread, thread);
}

static void show_exit(struct capture *capture, struct bpf_thread *thread, struct event *event)
{
	event->call = &thread->call;
	if (thread->call.lock)
		lock_waits_leave(capture, thread, event);
	thread->call_shown = false;
	publish(capture->publisher, event);
}

static void end_call(struct capture *capture, struct bpf_thread *thread)
{
	thread->call_is_adopted = false;
	if (thread->queued_signals.length)
		lives_show_queued_signals(capture, thread);
}

void calls_take_exit(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_exit *exit, struct bytes chunks)
{
	struct call *call = &thread->call;

	if (thread->call_shown) {
		struct event event =
			capture_event(capture, thread, EVENT_CALL_EXIT, &exit->head, chunks);
		bool failed = !call_has(call, CALL_INFALLIBLE) && exit->result < 0 &&
			      exit->result >= -ERRNO_MAX;

		event.instruction_pointer = exit->instruction_pointer;
		call->state = CALL_RETURNED;
		call->result = exit->result;
		call->error = failed ? (int)-exit->result : 0;
		call->wall_ns = exit->head.time_ns - thread->call_started_ns;
		call->system_ns = call->wall_ns - min_u64(exit->off_cpu_ns, call->wall_ns);
		if (capture->options.has_schedules && !(exit->head.flags & RING_LOST_SWITCHES))
			call->schedule = call_waits_schedule(&thread->waits, call->wall_ns);
		show_exit(capture, thread, &event);
		capture->returned_calls +=
			capture->options.call_limit &&
			selection_wants_outcome(capture->options.selection, call);
	}
	note_abi(capture, thread, &exit->head, exit->instruction_pointer);
	end_call(capture, thread);
}

void calls_cut_short(struct capture *capture, struct bpf_thread *thread, enum call_state state,
		     const struct ring_head *record)
{
	calls_release_entry(capture, thread);
	if (thread->call_shown) {
		struct event event =
			capture_event(capture, thread, EVENT_CALL_EXIT, record, (struct bytes){0});

		thread->call.state = state;
		/* Without its exit, there is no telling when it ended. */
		if (state != CALL_UNAVAILABLE)
			thread->call.wall_ns = event.monotonic_ns -
					       min_u64(thread->call_started_ns, event.monotonic_ns);
		show_exit(capture, thread, &event);
	}
	end_call(capture, thread);
}
