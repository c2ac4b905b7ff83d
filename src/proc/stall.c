#include "proc/stall.h"

#include "base/clock.h"
#include "base/memory.h"
#include "proc/threads.h"

#define STEP_NS (50 * NS_PER_MS)
/* A busy disk answers within the first. After one stall, more are likely. */
#define FIRST_IDLE_STEPS 5
#define LATER_IDLE_STEPS 2
#define MOST_SLEEPING_STEPS 40
#define AVOIDANCE_NS (30 * NS_PER_SECOND)
#define REMEMBERED_PLACES 32

/* A mount stalls for all who use it. */
static struct {
	uint64_t place, until_ns;
} stalls[REMEMBERED_PLACES];
static size_t stall_count;

bool stall_is_recent(uint64_t place)
{
	for (size_t i = 0; i < min_u64(stall_count, REMEMBERED_PLACES); i++) {
		if (stalls[i].place == place && clock_ns(CLOCK_MONOTONIC) < stalls[i].until_ns)
			return true;
	}
	return false;
}

/* How often it has gone to sleep, or -1 if it can run. */
static int64_t count_sleeps(const struct awaited_work *work)
{
	AUTO_FREE pid_t *threads = work->is_process ? proc_list_threads(work->worker) : NULL;
	const pid_t alone[] = {work->worker, 0};
	int64_t sleeps = 0;

	for (const pid_t *tid = threads ? threads : alone; *tid; tid++) {
		int64_t own = proc_sleep_count(*tid);

		if (own < 0)
			return -1;
		sleeps += own;
	}
	return sleeps;
}

bool stall_await(struct awaited_work *work)
{
	unsigned idle_limit = stall_count ? LATER_IDLE_STEPS : FIRST_IDLE_STEPS;
	unsigned idle = 0, sleeping = 0;
	int64_t before = -1;

	while (!work->ends_within(work, STEP_NS)) {
		int64_t sleeps = work->worker ? count_sleeps(work) : -1;

		idle = sleeps < 0 ? 0 : sleeps == before ? idle + 1 : 1;
		sleeping += sleeps >= 0;
		before = sleeps;
		if (idle == idle_limit || sleeping == MOST_SLEEPING_STEPS) {
			size_t slot = stall_count++ % REMEMBERED_PLACES;

			stalls[slot].place = work->place;
			stalls[slot].until_ns = clock_ns(CLOCK_MONOTONIC) + AVOIDANCE_NS;
			return false;
		}
	}
	return true;
}
