#include "record/event_reader.h"

#include "abi/names.h"
#include "record/format.h"

void event_get_head(struct wire *wire, struct event *event)
{
	uint64_t elapsed_ns = wire_get_time(wire);
	uint64_t changes = wire_get_bits(wire, CHANGED_ANY);

	event->monotonic_ns += elapsed_ns;
	event->realtime_ns += elapsed_ns;
	if (changes & CHANGED_TID)
		event->tid = (pid_t)wire_get_up_to(wire, INT32_MAX);
	if (changes & CHANGED_ABI)
		event->abi = (enum abi)wire_get_up_to(wire, ABI_COUNT - 1);
	if (changes & CHANGED_CLOCK_OFFSET)
		event->realtime_ns += wire_get_time(wire);
	if (changes & CHANGED_INSTRUCTION_POINTER)
		event->instruction_pointer = wire_get(wire);
}

static void get_common_parts(struct wire *wire, uint64_t parts, struct event_storage *storage,
			     const struct glossary_reader *glossary)
{
	struct lock_wait *lock = &storage->lock;

	storage->call.tampered =
		parts & PART_TAMPERING ? (unsigned)wire_get_up_to(wire, UINT8_MAX) : 0;
	storage->call.lock = parts & PART_LOCK ? lock : NULL;
	if (!storage->call.lock)
		return;
	lock->kind = (enum lock_kind)wire_get_up_to(wire, LOCK_KIND_COUNT - 1);
	lock->address = wire_get(wire);
	lock->holder = (pid_t)wire_get_up_to(wire, UINT32_MAX);
	lock->holder_is_last = parts & PART_LAST_HOLDER;
	lock->name = glossary_get_text(glossary, wire);
	lock->site = glossary_get_text(glossary, wire);
}

static const struct syscall *syscall_named(enum abi abi, const char *name)
{
	return name ? syscall_by_number(abi, (uint64_t)syscall_number_by_name(abi, name)) : NULL;
}

static void get_entry(struct wire *wire, const struct event *event, struct event_storage *storage,
		      const struct glossary_reader *glossary)
{
	static const struct call fresh = {.state = CALL_RUNNING};
	struct call *call = &storage->call;
	uint64_t parts = wire_get_bits(wire, PARTS_OF_ENTRY);

	*call = fresh;
	call->entered_ns = event->monotonic_ns;
	call->predates_attach = parts & PART_PREDATES_ATTACH;
	call->number = wire_get_signed(wire);

	uint64_t count = wire_get_up_to(wire, SYSCALL_MAX_ARGS);
	for (uint64_t i = 0; i < count; i++)
		call->args[i] = wire_get_signed(wire);
	if (parts & PART_STACK_POINTER)
		call->stack_pointer = wire_get(wire);
	call->abi =
		parts & PART_OTHER_ABI ? (enum abi)wire_get_up_to(wire, ABI_COUNT - 1) : event->abi;
	call->syscall = syscall_by_number(call->abi, call->number);
	if (parts & PART_SELECTOR) {
		uint64_t selector = wire_get(wire);

		call->syscall = call->syscall ? syscall_inside(call->syscall, selector) : NULL;
	}
	if (parts & PART_RESUMES)
		call->resumes = syscall_named(call->abi, glossary_get_text(glossary, wire));
	get_common_parts(wire, parts, storage, glossary);
}

static void get_schedule(struct wire *wire, struct call_schedule *schedule)
{
	*schedule = (struct call_schedule){.cpu_ns = wire_get_time(wire)};
	schedule->runq_ns = wire_get_time(wire);
	schedule->blocked_ns = wire_get_time(wire);
	schedule->tracer_ns = wire_get_time(wire);
	schedule->successor_kind =
		(enum successor_kind)wire_get_up_to(wire, SUCCESSOR_KIND_COUNT - 1);
	schedule->successor = (pid_t)wire_get_up_to(wire, UINT32_MAX);
	schedule->to_successor_ns = wire_get_time(wire);
	schedule->back_ns = wire_get_time(wire);
}

static void get_name(struct wire *wire, char name[SCHEDULE_NAME_SIZE])
{
	struct bytes text = wire_get_bytes(wire);

	if (text.length)
		memcpy(name, text.data, min_u64(text.length, SCHEDULE_NAME_SIZE - 1));
}

static void get_schedule_names(struct wire *wire, struct call_schedule *schedule)
{
	get_name(wire, schedule->successor_name);
	schedule->waker_kind = (enum waker_kind)wire_get_up_to(wire, WAKER_KIND_COUNT - 1);
	schedule->waker = (pid_t)wire_get_up_to(wire, UINT32_MAX);
	get_name(wire, schedule->waker_name);
}

static void get_exit(struct wire *wire, const struct event *event, struct event_storage *storage,
		     const struct glossary_reader *glossary)
{
	struct call *call = &storage->call;
	uint64_t parts = wire_get_bits(wire, PARTS_OF_EXIT);

	call->state = (enum call_state)wire_get_up_to(wire, CALL_DETACHED);
	call->wall_ns = event->monotonic_ns - call->entered_ns - wire_get_time(wire);
	if (call->state == CALL_RUNNING)
		wire_fail(wire, "a call ends without an outcome");
	if (call->state == CALL_RETURNED) {
		call->result = (int64_t)wire_get_signed(wire);
		call->error = (int)wire_get_up_to(wire, ERRNO_MAX);
		call->system_ns = wire_get_in(wire, COLUMN_TIMES);
	}
	get_common_parts(wire, parts, storage, glossary);
	if (parts & PART_SCHEDULE) {
		get_schedule(wire, &storage->schedule);
		call->schedule = &storage->schedule;
	}
	if (parts & PART_SCHEDULE_NAMES)
		get_schedule_names(wire, &storage->schedule);
	call->made_file = parts & PART_MADE_FILE;
	call->cause = parts & PART_CAUSE ? glossary_get_text(glossary, wire) : NULL;
}

void event_get_operation(struct wire *wire, struct event *event, struct event_storage *storage,
			 const struct glossary_reader *glossary)
{
	struct call *call = &storage->call;

	*call = (struct call){.abi = event->abi,
			      .entered_ns = event->monotonic_ns,
			      .operation_id = wire_get(wire)};
	event->call = call;
	if (!call->operation_id)
		wire_fail(wire, "an operation has no id");
	if (event->kind == EVENT_CALL_EXIT) {
		get_exit(wire, event, storage, glossary);
		return;
	}
	call->number = wire_get_up_to(wire, UINT8_MAX);
	call->syscall = syscall_of_operation(call->abi, (uint8_t)call->number);
	call->user_data = wire_get(wire);
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		call->args[i] = wire_get_signed(wire);
}

static void get_signal(struct wire *wire, struct event *event)
{
	event->signal.number = (int)wire_get_up_to(wire, UINT8_MAX);
	event->signal.core_dumped = event->kind == EVENT_KILLED && wire_get_up_to(wire, 1);
	event->signal.info = NULL;
	if (event->kind == EVENT_SIGNAL) {
		struct bytes info = wire_get_bytes(wire);

		event->signal.info = info.data;
		if (info.length != SIGINFO_SIZE)
			wire_fail(wire, "a siginfo has the wrong size");
	}
}

static void get_marker(struct wire *wire, struct marker_hit *hit,
		       const struct glossary_reader *glossary)
{
	const char *name = glossary_get_text(glossary, wire);

	hit->name = name ? name : "???:???";
	hit->count = wire_get_up_to(wire, MARKER_MAX_ARGS);
	for (size_t i = 0; i < hit->count; i++) {
		hit->values[i].kind =
			(enum marker_value_kind)wire_get_up_to(wire, MARKER_UNAVAILABLE);
		hit->values[i].value = wire_get_signed(wire);
	}
}

static void get_fault(struct wire *wire, struct page_fault *fault,
		      const struct glossary_reader *glossary)
{
	fault->major = wire_get_up_to(wire, 1);
	fault->address = wire_get(wire);
	fault->mapping = glossary_get_text(glossary, wire);
	fault->offset = wire_get(wire);
}

/* These last only as long as their event, and are too large to have one for each thread. */
static const struct resource *get_resource(struct wire *wire,
					   const struct glossary_reader *glossary)
{
	static struct holder holders[HOLDER_LIMIT];
	static struct resource resource = {.holders = holders};

	resource.kind = (enum resource_kind)wire_get_up_to(wire, RESOURCE_KIND_COUNT - 1);
	resource.escapes = (unsigned)wire_get_bits(wire, ESCAPE_ANY);
	resource.fd = (int)wire_get_signed(wire);
	resource.name = glossary_get_text(glossary, wire);
	resource.detail = glossary_get_text(glossary, wire);
	for (size_t i = 0; i < FIGURE_COUNT; i++)
		resource.figures[i] = (int64_t)wire_get_signed(wire);
	resource.holder_count = wire_get_up_to(wire, HOLDER_LIMIT);
	for (size_t i = 0; i < resource.holder_count; i++) {
		holders[i] = (struct holder){.pid = (pid_t)wire_get_up_to(wire, INT32_MAX)};
		holders[i].state = (enum holder_state)wire_get_up_to(wire, HOLDER_UNREADABLE);
		get_name(wire, holders[i].name);
	}
	return &resource;
}

static const struct language_task *get_task(struct wire *wire,
					    const struct glossary_reader *glossary)
{
	static struct language_task task;

	task.is_goroutine = wire_get_up_to(wire, 1);
	task.id = wire_get(wire);
	task.name = glossary_get_text(glossary, wire);
	task.state = glossary_get_text(glossary, wire);
	task.awaited = glossary_get_text(glossary, wire);
	return &task;
}

void event_get_details(struct wire *wire, struct event *event, struct event_storage *storage,
		       const struct glossary_reader *glossary)
{
	switch (event->kind) {
	case EVENT_ATTACHED:
		event->attached.origin = (enum thread_origin)wire_get_up_to(wire, ORIGIN_FORKED);
		event->attached.thread_count = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
		event->attached.parent =
			wire->has_lengths ? (pid_t)wire_get_up_to(wire, INT32_MAX) : 0;
		break;
	case EVENT_CALL_ENTRY:
		get_entry(wire, event, storage, glossary);
		event->call = &storage->call;
		break;
	case EVENT_CALL_EXIT:
		get_exit(wire, event, storage, glossary);
		event->call = &storage->call;
		break;
	case EVENT_SIGNAL:
	case EVENT_GROUP_STOP:
	case EVENT_KILLED:
		get_signal(wire, event);
		break;
	case EVENT_EXITED:
		event->exit_status = (int)wire_get_up_to(wire, UINT8_MAX);
		break;
	case EVENT_SUPERSEDED:
		event->former_tid = (pid_t)wire_get_up_to(wire, INT32_MAX);
		break;
	case EVENT_MARKER:
		get_marker(wire, &storage->marker, glossary);
		event->marker = &storage->marker;
		break;
	case EVENT_PAGE_FAULT:
		get_fault(wire, &event->fault, glossary);
		break;
	case EVENT_SAMPLE:
		event->sample_period_ns = wire_get(wire);
		break;
	case EVENT_SWITCH:
		event->context_switch.out = wire_get_up_to(wire, 1);
		event->context_switch.preempted = wire_get_up_to(wire, 1);
		event->context_switch.cpu = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
		break;
	case EVENT_LOSS:
		event->loss.kind = (enum loss_kind)wire_get_up_to(wire, LOSS_KIND_COUNT - 1);
		event->loss.count = wire_get(wire);
		break;
	case EVENT_WAIT:
		event->resource = get_resource(wire, glossary);
		break;
	case EVENT_TASK:
		event->task = get_task(wire, glossary);
		break;
	case EVENT_DETACHED:
	case EVENT_ABI_CHANGED:
		break;
	}
}
