#include "record/event_writer.h"

#include "record/format.h"
#include "record/wire.h"

void event_put_head(struct records *record, const struct event *event, struct event *previous)
{
	uint64_t elapsed_ns = event->monotonic_ns - previous->monotonic_ns;
	uint64_t drift_ns = event->realtime_ns - previous->realtime_ns - elapsed_ns;
	uint64_t jump = event->instruction_pointer - previous->instruction_pointer;
	unsigned changes = (event->tid != previous->tid ? CHANGED_TID : 0) |
			   (event->abi != previous->abi ? CHANGED_ABI : 0) |
			   (drift_ns ? CHANGED_CLOCK_OFFSET : 0) |
			   (jump ? CHANGED_INSTRUCTION_POINTER : 0);

	if (event_is_operation(event))
		wire_put(record,
			 event->kind == EVENT_CALL_ENTRY ? RECORD_SUBMISSION : RECORD_COMPLETION);
	else
		wire_put(record, (uint64_t)RECORD_EVENT + event->kind);
	wire_put_time(record, elapsed_ns);
	wire_put(record, changes);
	if (changes & CHANGED_TID)
		wire_put(record, (uint64_t)event->tid);
	if (changes & CHANGED_ABI)
		wire_put(record, event->abi);
	if (changes & CHANGED_CLOCK_OFFSET)
		wire_put_time(record, drift_ns);
	if (changes & CHANGED_INSTRUCTION_POINTER)
		wire_put(record, event->instruction_pointer);
	*previous = *event;
}

static unsigned common_parts(const struct call *call)
{
	return (call->lock ? PART_LOCK : 0) |
	       (call->lock && call->lock->holder_is_last ? PART_LAST_HOLDER : 0) |
	       (call->tampered ? PART_TAMPERING : 0);
}

static void put_common_parts(struct records *record, const struct call *call,
			     struct glossary_writer *glossary)
{
	if (call->tampered)
		wire_put(record, call->tampered);
	if (!call->lock)
		return;
	wire_put(record, call->lock->kind);
	wire_put(record, call->lock->address);
	wire_put(record, (uint32_t)call->lock->holder);
	wire_put(record, glossary_number_text(glossary, call->lock->name));
	wire_put(record, glossary_number_text(glossary, call->lock->site));
}

static void put_entry(struct records *record, const struct event *event,
		      struct glossary_writer *glossary)
{
	const struct call *call = event->call;
	bool is_inner = call->syscall && call->syscall->row >= FIRST_INNER_ROW;
	bool resumes = call->resumes && call_has(call, CALL_CONTINUES);
	bool uses_stack =
		!call->syscall || call->syscall->classes & CLASS_SIGNAL; /* As in sigreturn. */
	/* Registers that the call does not use are noise, and would not compress. */
	unsigned count = call->syscall && !is_inner ? call->syscall->arg_count : SYSCALL_MAX_ARGS;

	wire_put(record, common_parts(call) | (is_inner ? PART_SELECTOR : 0) |
				 (resumes ? PART_RESUMES : 0) |
				 (call->predates_attach ? PART_PREDATES_ATTACH : 0) |
				 (uses_stack ? PART_STACK_POINTER : 0) |
				 (call->abi != event->abi ? PART_OTHER_ABI : 0));
	wire_put_signed(record, call->number);
	wire_put(record, count);
	for (unsigned i = 0; i < count; i++)
		wire_put_signed(record, call->args[i]);
	if (uses_stack)
		wire_put(record, call->stack_pointer);
	if (call->abi != event->abi)
		wire_put(record, call->abi);
	if (is_inner)
		wire_put(record, call->syscall->selector);
	if (resumes)
		wire_put(record, glossary_number_text(glossary, call->resumes->name));
	put_common_parts(record, call, glossary);
}

static void put_schedule(struct records *record, const struct call_schedule *schedule)
{
	wire_put_time(record, schedule->cpu_ns);
	wire_put_time(record, schedule->runq_ns);
	wire_put_time(record, schedule->blocked_ns);
	wire_put_time(record, schedule->tracer_ns);
	wire_put(record, schedule->successor_kind);
	wire_put(record, (uint32_t)schedule->successor);
	wire_put_time(record, schedule->to_successor_ns);
	wire_put_time(record, schedule->back_ns);
}

static void put_schedule_names(struct records *record, const struct call_schedule *schedule)
{
	wire_put_bytes(record, schedule->successor_name, strlen(schedule->successor_name));
	wire_put(record, schedule->waker_kind);
	wire_put(record, (uint32_t)schedule->waker);
	wire_put_bytes(record, schedule->waker_name, strlen(schedule->waker_name));
}

static void put_exit(struct records *record, const struct event *event,
		     struct glossary_writer *glossary)
{
	const struct call *call = event->call;
	bool has_schedule = call->state == CALL_RETURNED && call->schedule;
	bool has_names =
		has_schedule && (*call->schedule->successor_name || call->schedule->waker_kind);

	wire_put(record, common_parts(call) | (has_schedule ? PART_SCHEDULE : 0) |
				 (has_names ? PART_SCHEDULE_NAMES : 0) |
				 (call->cause ? PART_CAUSE : 0) |
				 (call->made_file ? PART_MADE_FILE : 0));
	wire_put(record, call->state);
	/* What is left is our own time at the entry, which varies less. */
	wire_put_time(record, event->monotonic_ns - call->entered_ns - call->wall_ns);
	if (call->state == CALL_RETURNED) {
		wire_put_signed(record, (uint64_t)call->result);
		wire_put(record, (uint64_t)call->error);
		wire_put_in(record, COLUMN_TIMES, call->system_ns);
	}
	put_common_parts(record, call, glossary);
	if (has_schedule)
		put_schedule(record, call->schedule);
	if (has_names)
		put_schedule_names(record, call->schedule);
	if (call->cause)
		wire_put(record, glossary_number_text(glossary, call->cause));
}

static void put_operation(struct records *record, const struct event *event,
			  struct glossary_writer *glossary)
{
	const struct call *call = event->call;

	wire_put(record, call->operation_id);
	if (event->kind == EVENT_CALL_EXIT) {
		put_exit(record, event, glossary);
		return;
	}
	wire_put(record, call->number);
	wire_put(record, call->user_data);
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		wire_put_signed(record, call->args[i]);
}

static void put_marker(struct records *record, const struct marker_hit *hit,
		       struct glossary_writer *glossary)
{
	wire_put(record, glossary_number_text(glossary, hit->name));
	wire_put(record, hit->count);
	for (size_t i = 0; i < hit->count; i++) {
		wire_put(record, hit->values[i].kind);
		wire_put_signed(record, hit->values[i].value);
	}
}

static void put_fault(struct records *record, const struct page_fault *fault,
		      struct glossary_writer *glossary)
{
	wire_put(record, fault->major);
	wire_put(record, fault->address);
	wire_put(record, glossary_number_text(glossary, fault->mapping));
	wire_put(record, fault->offset);
}

static void put_resource(struct records *record, const struct resource *resource,
			 struct glossary_writer *glossary)
{
	wire_put(record, resource->kind);
	wire_put(record, resource->escapes);
	wire_put_signed(record, (uint64_t)resource->fd);
	wire_put(record, glossary_number_text(glossary, resource->name));
	wire_put(record, glossary_number_text(glossary, resource->detail));
	for (size_t i = 0; i < FIGURE_COUNT; i++)
		wire_put_signed(record, (uint64_t)resource->figures[i]);
	wire_put(record, resource->holder_count);
	for (size_t i = 0; i < resource->holder_count; i++) {
		wire_put(record, (uint32_t)resource->holders[i].pid);
		wire_put(record, resource->holders[i].state);
		wire_put_bytes(record, resource->holders[i].name,
			       strlen(resource->holders[i].name));
	}
}

static void put_task(struct records *record, const struct language_task *task,
		     struct glossary_writer *glossary)
{
	wire_put(record, task->is_goroutine);
	wire_put(record, task->id);
	wire_put(record, glossary_number_text(glossary, task->name));
	wire_put(record, glossary_number_text(glossary, task->state));
	wire_put(record, glossary_number_text(glossary, task->awaited));
}

void event_put_details(struct records *record, const struct event *event,
		       struct glossary_writer *glossary)
{
	if (event_is_operation(event)) {
		put_operation(record, event, glossary);
		return;
	}
	switch (event->kind) {
	case EVENT_ATTACHED:
		wire_put(record, event->attached.origin);
		wire_put(record, event->attached.thread_count);
		wire_put(record, (uint32_t)event->attached.parent);
		break;
	case EVENT_CALL_ENTRY:
		put_entry(record, event, glossary);
		break;
	case EVENT_CALL_EXIT:
		put_exit(record, event, glossary);
		break;
	case EVENT_SIGNAL:
		wire_put(record, (uint64_t)event->signal.number);
		wire_put_bytes(record, event->signal.info, SIGINFO_SIZE);
		break;
	case EVENT_GROUP_STOP:
		wire_put(record, (uint64_t)event->signal.number);
		break;
	case EVENT_KILLED:
		wire_put(record, (uint64_t)event->signal.number);
		wire_put(record, event->signal.core_dumped);
		break;
	case EVENT_EXITED:
		wire_put(record, (uint64_t)event->exit_status);
		break;
	case EVENT_SUPERSEDED:
		wire_put(record, (uint64_t)event->former_tid);
		break;
	case EVENT_MARKER:
		put_marker(record, event->marker, glossary);
		break;
	case EVENT_PAGE_FAULT:
		put_fault(record, &event->fault, glossary);
		break;
	case EVENT_SAMPLE:
		wire_put(record, event->sample_period_ns);
		break;
	case EVENT_SWITCH:
		wire_put(record, event->context_switch.out);
		wire_put(record, event->context_switch.preempted);
		wire_put(record, event->context_switch.cpu);
		break;
	case EVENT_LOSS:
		wire_put(record, event->loss.kind);
		wire_put(record, event->loss.count);
		break;
	case EVENT_WAIT:
		put_resource(record, event->resource, glossary);
		break;
	case EVENT_TASK:
		put_task(record, event->task, glossary);
		break;
	case EVENT_DETACHED:
	case EVENT_ABI_CHANGED:
		break;
	}
}
