/* Scheduling calls, to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#define RESET_ON_FORK 0x40000000

struct attributes {
	uint32_t size, policy;
	uint64_t flags;
	int32_t nice;
	uint32_t priority;
	uint64_t runtime, deadline, period;
	uint32_t least_utilization, most_utilization;
};

static void set_policies(void)
{
	void *priority = EDGE(int, -3);
	void *interval = fill_pattern(edge_alloc(16), 16);

	raw(SYS_sched_yield);
	raw(SYS_sched_setparam, 0, priority);
	raw(SYS_sched_getparam, DIRTY(0), priority);
	raw(SYS_sched_getscheduler, 0);
	raw(SYS_sched_rr_get_interval, 0, interval);
#ifdef __i386__
	raw(SYS_sched_rr_get_interval_time64, 0, interval);
	raw(SYS_nice, -5);
#endif
	for (IN_RANGE(policy, 0, 8)) {
		raw(SYS_sched_setscheduler, 0, policy, priority);
		raw(SYS_sched_setscheduler, 0, policy | RESET_ON_FORK, BAD_POINTER);
		raw(SYS_sched_get_priority_max, policy);
		raw(SYS_sched_get_priority_min, DIRTY(policy));
	}
	raw(SYS_sched_setscheduler, 0, -1, 0);
}

static void set_attributes(void)
{
	static const uint32_t sizes[] = {0, 1, 47, 48, 52, 56, 57, 5000};
	struct attributes *attr = EDGE(struct attributes, 0, 6, 0, -1, 2, 3, 4, 5, 6, 7);

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		attr->size = sizes[i];
		raw(SYS_sched_setattr, 0, attr, 0);
		raw(SYS_sched_setattr, 0, edge_copy(attr, 47), 1);
		raw(SYS_sched_getattr, 0, attr, 56 + i, i);
	}
	attr->size = sizeof(*attr);
	for (EACH_BIT(flags, 9)) {
		attr->flags = flags;
		raw(SYS_sched_setattr, 0, attr, 0);
		raw(SYS_sched_getattr, 0, attr, sizeof(*attr), 0);
	}
	raw(SYS_sched_setattr, 0, 0, 0);
	raw(SYS_sched_getattr, 0, attr, 0, 0);
}

static void set_affinity(void)
{
	static const long sizes[] = {0, 1, 8, 9, 128, 129, -1};
	unsigned char *mask = edge_alloc(128);

	mask[0] = 5;
	mask[8] = 1;
	mask[127] = 0x80;
	for (size_t i = 0; i < COUNT_OF(sizes); i++)
		raw(SYS_sched_setaffinity, 0, sizes[i], mask);
	raw(SYS_sched_setaffinity, 0, 128, mask + 1);
	raw(SYS_sched_getaffinity, 0, DIRTY(128), mask);
	raw(SYS_sched_getaffinity, 0, 128, 0);
	raw(SYS_getcpu, mask, 0, mask);
}

static void set_priorities(void)
{
	for (IN_RANGE(which, 0, 4)) {
		raw(SYS_getpriority, which, 0);
		raw(SYS_setpriority, which, -1, -20);
		raw(SYS_ioprio_get, which, 0);
		raw(SYS_ioprio_set, which, -1, which << 13 | 4);
	}
	for (EACH_BIT(command, 12))
		raw(SYS_membarrier, command, command >> 7, 3);
}

int main(void)
{
	probe_begin();
	set_policies();
	set_attributes();
	set_affinity();
	set_priorities();
	probe_end();
	return 0;
}
