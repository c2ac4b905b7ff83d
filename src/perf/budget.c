#include "perf/budget.h"

#include "base/buffer.h"
#include "perf/open.h"
#include "proc/entry.h"

#include <sys/resource.h>
#include <unistd.h>

#define KB ((uint64_t)1024)
/* Where there is no limit. */
#define MOST_LOCKED (128 * KB * KB)
#define USUAL_MLOCK_KB 516

#define LARGEST_STACK (32 * KB)
/* Less would cut most stacks short. */
#define SMALLEST_STACK (6 * KB)
#define FEWEST_STACKS 4

size_t perf_budget_total(void)
{
	struct rlimit limit = {0};
	/* Each user has this much for each CPU, before the limit applies. */
	uint64_t allowance = (uint64_t)proc_kernel_setting("perf_event_mlock_kb", USUAL_MLOCK_KB) *
			     KB * (uint64_t)sysconf(_SC_NPROCESSORS_ONLN);

	getrlimit(RLIMIT_MEMLOCK, &limit);

	/* Not their sum: the user's other processes may take the allowance at any moment. */
	uint64_t bytes = geteuid() ? max_u64(limit.rlim_cur, allowance) : MOST_LOCKED;
	return min_u64(bytes, MOST_LOCKED) / (uint64_t)getpagesize();
}

static size_t left_over(const struct perf_budget *budget)
{
	return budget->total - min_u64(budget->fixed, budget->total);
}

size_t perf_budget_fixed_share(const struct perf_budget *budget, size_t threads, size_t wanted)
{
	/* For elastic rings, and for the smallest rings of threads that come late. */
	size_t reserve = budget->total / 2;
	size_t spare = left_over(budget) - min_u64(reserve, left_over(budget));

	return spare / (4 * threads) * wanted / budget->largest_fixed;
}

size_t perf_budget_elastic_share(const struct perf_budget *budget, size_t threads)
{
	/* The rest is for new threads, until the old ones have shrunk. */
	return left_over(budget) * 2 / 3 / (budget->elastic_stream_count * threads);
}

uint32_t perf_budget_stack_size(size_t pages, size_t count)
{
	uint64_t ring = pages * (uint64_t)getpagesize();
	uint64_t size = min_u64(max_u64(ring / count, SMALLEST_STACK), LARGEST_STACK);

	return (uint32_t)(min_u64(size, ring / FEWEST_STACKS) / sizeof size * sizeof size);
}
