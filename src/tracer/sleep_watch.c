#include "tracer/sleep_watch.h"

#include "base/clock.h"
#include "proc/threads.h"

/* A time-out can be late by this much, or by a multiple of it among many tasks. */
#define LOOK_INTERVAL_NS (50 * NS_PER_MS)
#define TASKS_PER_LOOK 32

static void look_at(struct task *task)
{
	int64_t count = proc_sleep_count(task->tid);

	if (count != task->sleep.count)
		task->sleep = (struct sleep_sighting){count, clock_ns(CLOCK_MONOTONIC)};
}

uint64_t sleep_watch_look(struct tasks *tasks, uint64_t now_ns)
{
	if (!tasks_skip_calls(tasks))
		return 0;
	if (now_ns < tasks->next_sleep_look_ns)
		return tasks->next_sleep_look_ns;

	size_t stride = tasks->by_tid.count / TASKS_PER_LOOK + 1;
	size_t turn = now_ns / LOOK_INTERVAL_NS;
	MAP_FOR_EACH(&tasks->by_tid, struct task, task) {
		if (turn++ % stride == 0 && task->misses_calls)
			look_at(task);
	}
	tasks->next_sleep_look_ns = now_ns + LOOK_INTERVAL_NS;
	return tasks->next_sleep_look_ns;
}

uint64_t sleep_watch_start(const struct task *task, uint64_t now_ns)
{
	/* The stop counts as a sleep too. */
	bool is_same_sleep =
		task->sleep.count > 0 && proc_sleep_count(task->tid) == task->sleep.count + 1;

	return is_same_sleep ? task->sleep.seen_ns : now_ns;
}
