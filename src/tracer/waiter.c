#include "tracer/waiter.h"

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"
#include "tracer/task.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* About what going to sleep and being woken costs: polling for longer cannot pay. */
#define POLL_LIMIT_NS (40 * NS_PER_US)
/* Being away for this long means that another process wanted the CPU. */
#define DISPLACED_NS (500 * NS_PER_US)
#define MAX_POLL_DEBT 12

/* A wait for any task looks at each in turn. With this many, it pays to ask for one by name. */
#define MANY_TASKS 32
#define STOPS_BEFORE_SWEEP 4
/* While the recent tasks keep us busy, a wait for any gets one part in this many of our time. */
#define SCAN_SHARE 8
#define LONGEST_NEGLECT_NS (2 * NS_PER_MS)
#define ANY_TASK (-1)

void waiter_init(struct waiter *waiter, bool measures_system_time)
{
	*waiter = (struct waiter){.measures_system_time = measures_system_time};
}

void waiter_release(struct waiter *waiter)
{
	free(waiter->results);
}

/* Returns 1 if it has added a result, 0 if there was none, or a negative errno value. */
static int wait_once(struct waiter *waiter, pid_t whom, int flags)
{
	struct rusage usage = {0};
	int status;
	pid_t tid =
		wait4(whom, &status, __WALL | flags, waiter->measures_system_time ? &usage : NULL);

	if (tid <= 0)
		return tid < 0 ? -errno : 0;

	waiter->results = array_grow(waiter->results, waiter->count, &waiter->capacity,
				     sizeof *waiter->results);
	struct wait_result *result = &waiter->results[waiter->count++];
	*result = (struct wait_result){tid, status, clock_ns(CLOCK_MONOTONIC), 0};
	if (waiter->measures_system_time)
		result->system_ns = (uint64_t)usage.ru_stime.tv_sec * NS_PER_SECOND +
				    (uint64_t)usage.ru_stime.tv_usec * NS_PER_US;
	return 1;
}

void waiter_expect(struct waiter *waiter, pid_t tid)
{
	for (size_t i = 0; i < RECENT_TASK_COUNT; i++) {
		if (waiter->recent[i] == tid)
			return;
	}
	waiter->recent[waiter->next_recent++ % RECENT_TASK_COUNT] = tid;
}

static int look_at_any(struct waiter *waiter)
{
	return wait_once(waiter, ANY_TASK, WNOHANG);
}

static int look_at_recent(struct waiter *waiter)
{
	for (size_t i = 0; i < RECENT_TASK_COUNT; i++) {
		if (waiter->recent[i] && wait_once(waiter, waiter->recent[i], WNOHANG) < 0)
			waiter->recent[i] = 0;
	}
	return waiter->count > 0;
}

/* Each failure doubles the number of waits that go straight to sleep. */
static bool should_poll(struct waiter *waiter)
{
	if (++waiter->polls_skipped < UINT64_C(1) << waiter->poll_debt)
		return false;
	waiter->polls_skipped = 0;
	return true;
}

static int poll_briefly(struct waiter *waiter, int (*look)(struct waiter *))
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t spent_ns;
	int found;

	do {
		/* The task that we have just resumed may be queued behind us. */
		sched_yield();
		found = look(waiter);
		spent_ns =
			(found > 0 ? waiter->results[0].monotonic_ns : clock_ns(CLOCK_MONOTONIC)) -
			start_ns;
	} while (!found && spent_ns < POLL_LIMIT_NS);

	if (spent_ns > DISPLACED_NS)
		waiter->poll_debt = (unsigned)min_u64(waiter->poll_debt + 4, MAX_POLL_DEBT);
	else if (!found)
		waiter->poll_debt = (unsigned)min_u64(waiter->poll_debt + 1, MAX_POLL_DEBT);
	else if (waiter->poll_debt)
		waiter->poll_debt--;
	return found;
}

/* The kernel reports tasks in a fixed order: taking one at a time would starve the last. */
static void collect_the_rest(struct waiter *waiter, const struct map *tasks)
{
	bool many = tasks->count >= MANY_TASKS;
	size_t limit = many ? waiter->count + STOPS_BEFORE_SWEEP : tasks->count;

	while (waiter->count < limit) {
		uint64_t start_ns = many ? clock_ns(CLOCK_MONOTONIC) : 0;

		if (look_at_any(waiter) > 0)
			continue;
		if (many)
			waiter->scan_ns =
				(clock_ns(CLOCK_MONOTONIC) - start_ns + 3 * waiter->scan_ns) / 4;
		return;
	}
	if (many) {
		MAP_FOR_EACH(tasks, const struct task, task)
			wait_once(waiter, task->tid, WNOHANG);
	}
}

static int collect_among_many(struct waiter *waiter, const struct map *tasks)
{
	int found = look_at_recent(waiter);

	if (!found && should_poll(waiter))
		found = poll_briefly(waiter, look_at_recent);
	if (!found)
		found = wait_once(waiter, ANY_TASK, 0);
	if (found < 0)
		return found;
	if (waiter->results[0].monotonic_ns >= waiter->next_scan_ns) {
		collect_the_rest(waiter, tasks);
		waiter->next_scan_ns = clock_ns(CLOCK_MONOTONIC) +
				       min_u64(SCAN_SHARE * waiter->scan_ns, LONGEST_NEGLECT_NS);
	}
	for (size_t i = 0; i < min_u64(waiter->count, RECENT_TASK_COUNT); i++)
		waiter_expect(waiter, waiter->results[i].tid);
	return 0;
}

int waiter_collect(struct waiter *waiter, const struct map *tasks)
{
	waiter->count = 0;
	if (tasks->count >= MANY_TASKS)
		return collect_among_many(waiter, tasks);

	int found = should_poll(waiter) ? poll_briefly(waiter, look_at_any) : 0;
	if (!found)
		found = wait_once(waiter, ANY_TASK, 0);
	if (found < 0)
		return found;
	collect_the_rest(waiter, tasks);
	return 0;
}

int waiter_look(struct waiter *waiter, const struct map *tasks)
{
	waiter->count = 0;

	int found = look_at_any(waiter);

	if (found > 0)
		collect_the_rest(waiter, tasks);
	return found < 0 ? found : 0;
}
