/* A snapshot as events. Stacks are unwound and locks named here, while the processes run. */
#include "tracer/snapshot/events.h"
#include "arch/arch.h"
#include "base/clock.h"
#include "base/memory.h"
#include "event/publisher.h"
#include "tracer/snapshot/snapshot.h"

#define LOCK_FRAME_LIMIT 256
#define BETWEEN_LOOKS_NS (20 * NS_PER_MS)

struct teller {
	struct source source;
	struct publisher publisher;
	struct unwinder *unwinder;
	struct locks *locks;
	const struct snapshot *snapshot;

	struct snapshot_process *process;
	struct thread_registers *all_registers;
	size_t register_count;
	const struct snapshot_thread *thread;
	const struct stack *stack; /* NULL until it is asked for. */
};

static struct teller *teller_of(struct source *source)
{
	return CONTAINER_OF(source, struct teller, source);
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct source *frozen = &teller_of(source)->process->frozen.source;

	return frozen->read(frozen, address, into, length);
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct snapshot_process *process = teller_of(source)->process;
	const struct snapshot_thread *thread = teller_of(source)->thread;

	if (kind == FACT_PID_NAME && !key)
		*value = (struct bytes){(const uint8_t *)thread->name, strlen(thread->name)};
	else if (kind == FACT_PROCESS_ID)
		*value = (struct bytes){(const uint8_t *)&process->pid, sizeof process->pid};
	else if (kind == FACT_THREAD_STATE)
		*value = (struct bytes){(const uint8_t *)&thread->state, 1};
	else
		return process->frozen.source.fact(&process->frozen.source, kind, key, value);
	return value->length;
}

static const struct stack *unwind(struct source *source)
{
	struct teller *teller = teller_of(source);

	if (!teller->stack && teller->thread->has_registers)
		teller->stack = unwinder_capture(teller->unwinder, teller->process->frozen.tid,
						 &teller->thread->registers, source);
	return teller->stack;
}

static void tell(struct teller *teller, enum event_kind kind, struct event event)
{
	const struct snapshot_thread *thread = teller->thread;

	event.kind = kind;
	event.tid = thread->tid;
	event.abi = thread->has_registers ? thread->registers.abi : arch_host()->native;
	event.monotonic_ns = teller->snapshot->monotonic_ns;
	event.realtime_ns = teller->snapshot->realtime_ns;
	event.instruction_pointer = thread->registers.value[thread->registers.ip];
	event.source = &teller->source;
	publish(&teller->publisher, &event);
}

static bool find_lock(struct teller *teller, unsigned unnamed_kinds, struct lock_wait *lock)
{
	const struct snapshot_thread *thread = teller->thread;
	struct waiter_view waiter = {thread->tid, &teller->source, &thread->registers,
				     .threads = teller->all_registers,
				     .thread_count = teller->register_count};
	const struct lock_finding *finding =
		thread->waits_on_futex
			? locks_find(teller->locks, &waiter, &thread->wait, unnamed_kinds)
			: NULL;

	if (!finding)
		return false;
	*lock = finding->wait;
	if (thread->wait_is_over)
		lock->holder = 0;
	else if (!lock->holder)
		lock->holder = finding->absent_holder;
	return true;
}

/*
 * A Java monitor is far from its waiter's futex word, so it is not in the copy. Its holder is
 * believed only if two looks, some time apart, agree.
 */
static void take_first_look(struct teller *teller)
{
	bool has_monitors = false;

	for (size_t i = 0; i < teller->process->thread_count; i++) {
		struct snapshot_thread *thread = &teller->process->threads[i];

		teller->thread = thread;
		has_monitors |= find_lock(teller, ALL_LOCK_KINDS, &thread->first_look) &&
				thread->first_look.kind == LOCK_MONITOR;
	}
	if (has_monitors)
		nanosleep(&(struct timespec){.tv_nsec = BETWEEN_LOOKS_NS}, NULL);
}

static bool has_changed_hands(const struct lock_wait *before, const struct lock_wait *now)
{
	return now->kind == LOCK_MONITOR &&
	       (before->address != now->address || before->holder != now->holder);
}

static void tell_of_call(struct teller *teller)
{
	struct call call = teller->thread->call;
	struct lock_wait lock;

	call.lock = find_lock(teller, 0, &lock) ? &lock : NULL;
	if (call.lock && has_changed_hands(&teller->thread->first_look, &lock))
		lock.holder = 0;
	call.entered_ns = teller->snapshot->monotonic_ns;
	tell(teller, EVENT_CALL_ENTRY, (struct event){.call = &call});
	call.state = CALL_DETACHED;
	tell(teller, EVENT_CALL_EXIT, (struct event){.call = &call});
}

static void tell_of_thread(struct teller *teller, size_t index)
{
	struct event attached = {.attached = {ORIGIN_SIBLING, 1}};

	teller->thread = &teller->process->threads[index];
	teller->stack = NULL;
	if (!index) {
		attached.attached.origin = ORIGIN_NAMED;
		attached.attached.thread_count = (uint32_t)teller->process->thread_count;
	}
	tell(teller, EVENT_ATTACHED, attached);
	if (teller->thread->in_call)
		tell_of_call(teller);
	else if (teller->thread->has_registers)
		tell(teller, EVENT_SAMPLE, (struct event){0});
	tell(teller, EVENT_DETACHED, (struct event){0});
}

static void tell_of_process(struct teller *teller, struct snapshot_process *process)
{
	AUTO_FREE struct thread_registers *all = xcalloc(process->thread_count, sizeof *all);

	teller->process = process;
	teller->all_registers = all;
	teller->register_count = 0;
	for (size_t i = 0; i < process->thread_count; i++) {
		const struct snapshot_thread *thread = &process->threads[i];

		if (thread->has_registers)
			all[teller->register_count++] =
				(struct thread_registers){thread->tid, thread->registers};
	}
	take_first_look(teller);
	for (size_t i = 1; i < process->thread_count; i++)
		tell_of_thread(teller, i);
	tell_of_thread(teller, 0);
}

static struct unwinder *new_unwinder(const struct unwind_options *options)
{
	struct unwinder *unwinder = unwinder_new(options);

	/* All the stacks are of one moment, so a mapping need be looked at only once. */
	unwinder_set_mapping_epoch(unwinder, 1);
	return unwinder;
}

struct outcome snapshot_publish(const struct tracer_options *options, struct sink *sink)
{
	struct snapshot snapshot;
	bool succeeded = snapshot_take(&snapshot, options->pids, options->pid_count);
	/* The user's limit on frames must not change what is found. */
	struct unwinder *lock_unwinder = new_unwinder(&(struct unwind_options){
		.frame_limit = LOCK_FRAME_LIMIT, .debuginfod = options->stacks->debuginfod});
	struct teller teller = {.source = {.read = read_memory, .fact = find_fact, .stack = unwind},
				.publisher.sink = sink,
				.unwinder = new_unwinder(options->stacks),
				.locks = locks_new(lock_unwinder),
				.snapshot = &snapshot};

	for (size_t i = 0; i < snapshot.process_count; i++)
		tell_of_process(&teller, &snapshot.processes[i]);
	succeeded &= publisher_finish(&teller.publisher);
	locks_free(teller.locks);
	unwinder_free(lock_unwinder);
	unwinder_free(teller.unwinder);
	snapshot_release(&snapshot);
	return (struct outcome){.status = succeeded ? EXIT_SUCCESS : EXIT_FAILURE};
}
