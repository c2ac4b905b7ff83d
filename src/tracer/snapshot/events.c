/* A snapshot as events. Native stacks are unwound and locks named here, while the processes run. */
#include "tracer/snapshot/events.h"

#include "arch/arch.h"
#include "base/memory.h"
#include "base/rlimits.h"
#include "event/publisher.h"
#include "proc/threads.h"
#include "runtimes/runtimes.h"
#include "tracer/snapshot/snapshot.h"

#define LOCK_FRAME_LIMIT 256
#define COMMAND_LINE_LIMIT 4096

struct teller {
	struct source source;
	struct task_visitor tasks;
	struct publisher publisher;
	struct snapshot snapshot;

	struct snapshot_process *process;
	const struct snapshot_thread *thread;
	const struct stack *stack; /* NULL until it is asked for. */
	struct stack with_kernel;
	struct buffer frames, fact;
	struct look look; /* With a runtime. */
	bool is_at_task, has_all_tasks;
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

/* NULL if the process has none. */
static struct runtimes *visit_runtimes(struct teller *teller)
{
	struct frozen_source *frozen = &teller->process->frozen;

	if (!teller->process->has_runtime)
		return NULL;
	frozen_source_forget_heap(frozen);
	teller->look = (struct look){
		&frozen->live,
		unwinder_visit(teller->snapshot.unwinder, frozen->tid, &frozen->live), frozen->tid};
	return runtimes_known(teller->look.space);
}

static struct stack_range native_stack(const struct teller *teller)
{
	const struct unwind_registers *registers = &teller->thread->registers;
	struct region region = {0};

	address_space_region(teller->look.space, registers->value[registers->sp], &region, NULL);
	return (struct stack_range){region.start, region.end};
}

static void add_given_name(struct teller *teller, struct buffer *name)
{
	struct runtimes *runtimes = visit_runtimes(teller);

	if (runtimes && runtimes->jvm &&
	    jvm_thread_name(runtimes->jvm, &teller->look, proc_own_id(teller->thread->tid, "NSpid"),
			    name))
		return;
	if (!runtimes || !runtimes->python ||
	    !python_thread_name(runtimes->python, &teller->look, native_stack(teller), name))
		name->length = 0;
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct teller *teller = teller_of(source);
	struct snapshot_process *process = teller->process;
	struct buffer *fact = &teller->fact;

	fact->length = 0;
	if (kind == FACT_PID_NAME && !key)
		buffer_add_text(fact, teller->thread->name);
	else if (kind == FACT_PROCESS_ID)
		buffer_add(fact, &process->pid, sizeof process->pid);
	else if (kind == FACT_THREAD_STATE)
		buffer_add_char(fact, teller->thread->state);
	else if (kind == FACT_GIVEN_NAME)
		add_given_name(teller, fact);
	else if (kind == FACT_COMMAND_LINE)
		buffer_add(fact, process->command_line.data,
			   teller->thread == process->threads
				   ? min_u64(process->command_line.length, COMMAND_LINE_LIMIT)
				   : 0);
	else
		return process->frozen.source.fact(&process->frozen.source, kind, key, value);
	*value = buffer_bytes(fact);
	return value->length;
}

/* Only root may read it. */
static void put_kernel_frames_first(struct teller *teller)
{
	AUTO_BUFFER struct buffer text = {0};
	struct buffer *list = &teller->frames;

	list->length = 0;
	proc_read(teller->thread->tid, "stack", &text);
	buffer_string(&text);
	for (char *rest = text.data, *line;
	     (line = strtok_r(rest, "\n", &rest)) && strchr(line, ' ');) {
		const struct frame *frame = frame_pool_kernel(
			unwinder_frames(teller->snapshot.unwinder), strchr(line, ' ') + 1);

		buffer_add(list, &frame, sizeof(const struct frame *));
	}
	buffer_add(list, teller->stack->frames,
		   teller->stack->count * sizeof(const struct frame *));
	teller->with_kernel =
		(struct stack){(const struct frame *const *)list->data,
			       list->length / sizeof(const struct frame *), teller->stack->end};
	teller->stack = &teller->with_kernel;
}

static const struct stack *unwind(struct source *source)
{
	struct teller *teller = teller_of(source);
	const struct snapshot_thread *thread = teller->thread;
	const struct resources *resources = &thread->resources;

	if (teller->stack || teller->is_at_task || !thread->has_registers)
		return teller->stack;
	teller->stack = thread->frames ? &thread->stack
				       : unwinder_capture(teller->snapshot.unwinder,
							  teller->process->frozen.tid,
							  &thread->registers, source);
	if (resources->count &&
	    resources->items[resources->count - 1].kind == RESOURCE_KERNEL_CODE &&
	    (!thread->has_moved || !thread->in_call))
		put_kernel_frames_first(teller);
	return teller->stack;
}

static void tell(struct teller *teller, enum event_kind kind, struct event event)
{
	const struct snapshot_thread *thread = teller->thread;

	event.kind = kind;
	event.tid = thread->tid;
	event.abi = thread->has_registers ? thread->registers.abi : arch_host()->native;
	event.monotonic_ns = teller->snapshot.monotonic_ns;
	event.realtime_ns = teller->snapshot.realtime_ns;
	event.instruction_pointer = thread->registers.value[thread->registers.ip];
	event.source = &teller->source;
	publish(&teller->publisher, &event);
}

static void tell_of_call(struct teller *teller)
{
	struct call call = teller->thread->call;
	struct lock_wait lock;

	call.lock = snapshot_find_lock(&teller->snapshot, teller->process, teller->thread, &lock)
			    ? &lock
			    : NULL;
	call.entered_ns = teller->snapshot.monotonic_ns;
	tell(teller, EVENT_CALL_ENTRY, (struct event){.call = &call});
	call.state = CALL_DETACHED;
	tell(teller, EVENT_CALL_EXIT, (struct event){.call = &call});
}

static void tell_of_resources(struct teller *teller, const struct resources *resources)
{
	for (size_t i = 0; i < resources->count; i++) {
		const struct resource *resource = &resources->items[i];

		if (resource->kind != RESOURCE_DESCENDANTS || resource->holders[0].state)
			tell(teller, EVENT_WAIT, (struct event){.resource = resource});
	}
}

static void tell_of_task(struct task_visitor *visitor, const struct found_task *found)
{
	struct teller *teller = CONTAINER_OF(visitor, struct teller, tasks);
	struct language_task task = {!found->name, found->id, found->name, found->state,
				     found->awaited};

	teller->is_at_task = true;
	teller->stack = unwinder_capture_task(teller->snapshot.unwinder, &teller->look, found);
	tell(teller, EVENT_TASK, (struct event){.task = &task});
	teller->is_at_task = false;
}

static void tell_of_tasks(struct teller *teller, bool is_leader)
{
	struct runtimes *runtimes = visit_runtimes(teller);
	struct library program;

	if (runtimes && runtimes->python && !teller->has_all_tasks)
		teller->has_all_tasks = python_list_tasks(runtimes->python, &teller->look,
							  native_stack(teller), &teller->tasks);
	if (runtimes && is_leader && runtimes->code[RUNTIME_GO] &&
	    library_at(&teller->look, runtimes->code[RUNTIME_GO], &program))
		go_list_goroutines(&teller->look, &program, &teller->tasks);
}

static void tell_of_thread(struct teller *teller, size_t index)
{
	struct event attached = {.attached = {.origin = ORIGIN_SIBLING, .thread_count = 1}};

	teller->thread = &teller->process->threads[index];
	teller->stack = NULL;
	if (!index) {
		attached.attached.origin = teller->process->may_stop ? ORIGIN_NAMED : ORIGIN_FORKED;
		attached.attached.thread_count = (uint32_t)teller->process->thread_count;
	}
	tell(teller, EVENT_ATTACHED, attached);
	if (teller->thread->in_call)
		tell_of_call(teller);
	else if (teller->thread->has_registers)
		tell(teller, EVENT_SAMPLE, (struct event){0});
	tell_of_resources(teller, &teller->thread->resources);
	tell_of_resources(teller, &teller->snapshot.left_out);
	resources_release(&teller->snapshot.left_out);
	tell_of_tasks(teller, !index);
	tell(teller, EVENT_DETACHED, (struct event){0});
}

static void tell_of_process(struct teller *teller, struct snapshot_process *process)
{
	teller->process = process;
	teller->has_all_tasks = false;
	for (size_t i = 1; i <= process->thread_count; i++)
		tell_of_thread(teller, i % process->thread_count);
	snapshot_forget_threads(process);
	buffer_release(&process->command_line);
	free(process->threads);
	free(process->registers);
	free(process);
}

static struct unwinder *new_unwinder(const struct unwind_options *options)
{
	struct unwinder *unwinder = unwinder_new(options);

	/* A snapshot is short, so a mapping need be looked at only once. */
	unwinder_set_mapping_epoch(unwinder, 1);
	return unwinder;
}

struct outcome snapshot_publish(const struct tracer_options *options, struct sink *sink)
{
	/* The user's limit on frames must not change what is found. */
	struct unwinder *lock_unwinder = new_unwinder(&(struct unwind_options){
		.frame_limit = LOCK_FRAME_LIMIT, .debuginfod = options->stacks->debuginfod});
	struct teller teller = {.source = {.read = read_memory, .fact = find_fact, .stack = unwind},
				.tasks = {tell_of_task},
				.publisher.sink = sink,
				.snapshot = {.unwinder = new_unwinder(options->stacks),
					     .locks = locks_new(lock_unwinder)}};
	struct snapshot *snapshot = &teller.snapshot;

	limits_raise();
	snapshot_choose(snapshot, options);
	for (size_t i = 0; i < snapshot->process_count; i++)
		snapshot_copy(snapshot, snapshot->processes[i]);
	snapshot_look_again(snapshot);
	for (size_t i = 0; i < snapshot->process_count; i++)
		tell_of_process(&teller, snapshot->processes[i]);

	bool succeeded = publisher_finish(&teller.publisher) && !snapshot->failed;

	locks_free(snapshot->locks);
	unwinder_free(lock_unwinder);
	unwinder_free(snapshot->unwinder);
	resources_release(&snapshot->left_out);
	map_release(&snapshot->by_pid, NULL);
	free(snapshot->processes);
	buffer_release(&teller.frames);
	buffer_release(&teller.fact);
	return (struct outcome){.status = succeeded ? EXIT_SUCCESS : EXIT_FAILURE};
}
