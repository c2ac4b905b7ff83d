#include "tracer/waiter.h"

#include "base/clock.h"
#include "base/macros.h"
#include "base/memory.h"

#include <errno.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* About what going to sleep and being woken costs: polling for longer cannot pay. */
#define POLL_LIMIT_NS (40 * NS_PER_US)
/* Being away for this long means that another process wanted the CPU. */
#define DISPLACED_NS (500 * NS_PER_US)
#define MAX_POLL_DEBT 12

void waiter_init(struct waiter *waiter, bool measures_system_time)
{

	*waiter = (struct waiter){
		.measures_system_time = measures_system_time,

	};
}

void waiter_release(struct waiter *waiter)
{
	free(waiter->results);
}

/* Returns 1 if it has added a result, 0 if there was none, or a negative errno value. */
static int wait_once(struct waiter *waiter, int flags)
{
	struct rusage usage = {0};
	int status;
	pid_t tid =
		wait4(-1, &status, __WALL | flags, waiter->measures_system_time ? &usage : NULL);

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

/* Each failure doubles the number of waits that go straight to sleep. */
static bool should_poll(struct waiter *waiter)
{
	if (++waiter->polls_skipped < UINT64_C(1) << waiter->poll_debt)
		return false;
	waiter->polls_skipped = 0;
	return true;
}

static int poll_briefly(struct waiter *waiter)
{
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);
	uint64_t spent_ns;
	int found;

	do {
		/* The task that we have just resumed may be queued behind us. */
		sched_yield();
		found = wait_once(waiter, WNOHANG);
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

int waiter_collect(struct waiter *waiter, size_t task_count)
{
	waiter->count = 0;

	int found = should_poll(waiter) ? poll_briefly(waiter) : 0;
	if (!found)
		found = wait_once(waiter, 0);
	if (found < 0)
		return found;

	/* The kernel reports tasks in a fixed order: taking one at a time would starve the last. */
	while (waiter->count < task_count && wait_once(waiter, WNOHANG) > 0)
		continue;
	return 0;
}
