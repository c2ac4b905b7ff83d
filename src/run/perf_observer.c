#include "run/perf_observer.h"

#include "arch/registers.h"
#include "base/memory.h"
#include "perf/sampling.h"
#include "perf/scheduling.h"

struct perf_observer {
	struct observer observer;
	struct perf_watch *watch;
	struct scheduling *scheduling; /* Either may be NULL. */
	struct sampling *sampling;
	uint64_t scanned_at_wait;
};

static struct perf_observer *perf_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct perf_observer, observer);
}

static void copy_state(struct perf_thread *thread, const struct task *task)
{
	thread->tid = task->tid;
	thread->abi = task->abi;
	thread->is_announced = task->announced && task->role != ROLE_HIDDEN;
	thread->is_shown = task->role == ROLE_SHOWN;
	thread->is_leaving = task->plan != PLAN_STAY;
	thread->is_newborn = task->origin == ORIGIN_FORKED;
	thread->is_exiting = task->state == TASK_EXITING;
}

static void note_new_stack(const struct perf_observer *perf, struct perf_thread *thread)
{
	struct registers registers;

	if (perf->sampling && arch_get_registers(thread->tid, &registers) == 0)
		thread->first_sp = arch_stack_pointer(&registers);
}

/* TASK is stopped. Its rings are opened the first time. */
static struct perf_thread *meet(struct perf_observer *perf, struct task *task)
{
	struct perf_thread *thread = task->slots[perf->observer.slot];
	bool is_new = !thread;

	if (is_new)
		thread = task->slots[perf->observer.slot] = xcalloc(1, sizeof *thread);
	copy_state(thread, task);
	if (is_new) {
		note_new_stack(perf, thread);
		perf_watch_begin(perf->watch, thread, perf->observer.tasks->attaching_count);
	}
	return thread;
}

static bool on_stop(struct observer *observer, struct task *task, struct stop *stop)
{
	struct perf_observer *perf = perf_of(observer);
	const struct task *caller =
		stop->kind == STOP_EXEC ? tasks_find(observer->tasks, stop->other_tid) : task;
	struct perf_thread *thread = caller ? caller->slots[observer->slot] : NULL;
	enum leg_end end = stop_ends_task(stop) || stop->kind == STOP_EXITING ? LEG_ENDS_THREAD
			   : stop->kind == STOP_CALL_EXIT                     ? LEG_ENDS_CALL
									      : LEG_HAS_SEQUEL;

	if (perf->scanned_at_wait != observer->tasks->wait_count)
		perf_watch_scan(perf->watch);
	perf->scanned_at_wait = observer->tasks->wait_count;
	perf_watch_catch_up(perf->watch, thread ? thread : &(struct perf_thread){0},
			    stop->monotonic_ns);
	if (!thread)
		return false;
	/* In execve it may have taken its leader's. */
	thread->tid = stop->tid;
	scheduling_note_stop(thread, end, stop->monotonic_ns);
	return false;
}

static void on_call(struct observer *observer, struct task *task, const struct event *event)
{
	struct perf_observer *perf = perf_of(observer);

	if (!perf->scheduling)
		return;
	if (event->kind == EVENT_CALL_ENTRY)
		scheduling_begin_call(perf->scheduling, meet(perf, task));
	else
		task->call.schedule = scheduling_end_call(task->slots[observer->slot], &task->call);
}

static void on_resume(struct observer *observer, struct task *task, const struct stop *stop)
{
	struct perf_thread *thread = meet(perf_of(observer), task);

	if (stop && perf_of(observer)->sampling && call_has(&task->call, CALL_REMAPS)) {
		if (stop_is_entry(stop))
			task_set_state(observer->tasks, task, TASK_IN_CALL);
		else if (stop->kind == STOP_CALL_EXIT &&
			 task->call.stack_pointer == stop->stack_pointer)
			sampling_note_remap(thread, &task->call, stop->monotonic_ns);
	}
	if (task->call_shown && task->hold == HOLD_NONE)
		scheduling_note_resume(thread);
}

static void on_exec(struct observer *observer, struct task *task, UNUSED pid_t former_tid)
{
	struct perf_thread *thread = meet(perf_of(observer), task);

	note_new_stack(perf_of(observer), thread);
	perf_watch_note_exec(perf_of(observer)->watch, thread);
}

static void on_end(struct observer *observer, struct task *task, bool is_gone)
{
	struct perf_thread *thread = task->slots[observer->slot];

	if (!thread)
		return;
	perf_watch_end(perf_of(observer)->watch, thread);
	if (is_gone) {
		scheduling_forget(thread);
		free(thread);
	}
}

static uint64_t on_tick(struct observer *observer, uint64_t now_ns)
{
	return perf_watch_keep_up(perf_of(observer)->watch, now_ns);
}

struct perf_observer *perf_observer_new(struct tasks *tasks, const struct perf_options *options)
{
	bool samples = options->sample_rate || perf_wants_faults(options);

	if (!samples && !options->measure_schedules)
		return NULL;

	struct perf_observer *perf = xcalloc(1, sizeof *perf);
	perf->observer = (struct observer){.stop = on_stop,
					   .call = on_call,
					   .resume = on_resume,
					   .exec = on_exec,
					   .end = on_end,
					   .tick = on_tick};
	tasks_add_observer(tasks, &perf->observer);
	perf->watch = perf_watch_new(tasks->publisher);
	/* Beside samples, a flame graph leaves our own delay out of each call. */
	if (options->measure_schedules || (options->sample_rate && options->with_stacks))
		perf->scheduling = scheduling_new(perf->watch, options);
	if (samples)
		perf->sampling = sampling_new(perf->watch, options, tasks->source.unwinder);
	return perf;
}

void perf_observer_finish(struct perf_observer *perf)
{
	MAP_FOR_EACH(&perf->observer.tasks->by_tid, struct task, task)
		on_end(&perf->observer, task, true);
	perf->observer = (struct observer){0};
	perf_watch_free(perf->watch);
	if (perf->scheduling)
		scheduling_free(perf->scheduling);
}

void perf_observer_free(struct perf_observer *perf)
{
	if (perf->sampling)
		sampling_free(perf->sampling);
	free(perf);
}
