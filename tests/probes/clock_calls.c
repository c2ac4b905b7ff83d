/* Clocks, timers, resource limits and usage. */
#include "value_loops.h"

#include <signal.h>
#include <sys/timex.h>

#define TIMESPEC_SIZE (2 * sizeof(long))

static void clock_ids(void)
{
	for (IN_RANGE(clock, -26, 26)) {
		raw(SYS_clock_getres, DIRTY(clock), NULL);
		raw(SYS_timerfd_create, DIRTY(clock), 0);
	}
	for (IN_RANGE(clock, -6, -5)) {
		raw(SYS_clock_gettime, clock, NULL);
		raw(SYS_clock_settime, clock, NULL);
		raw(SYS_clock_adjtime, clock, NULL);
		raw(SYS_clock_nanosleep, clock, 0, NULL, NULL);
		raw(SYS_timer_create, clock, NULL, NULL);
	}
	raw(SYS_clock_getres, INT32_MIN, NULL);
}

static void clocks(void)
{
	for (EACH_POINTER(seconds, sizeof(long))) {
		raw(SYS_time, seconds);
#ifdef SYS_stime
		raw(SYS_stime, seconds);
#endif
	}
	raw(SYS_time, EDGE(long, 1000000000));
	for (EACH_POINTER(time, TIMESPEC_SIZE)) {
		raw(SYS_gettimeofday, time, time);
		raw(SYS_settimeofday, time, time);
		raw(SYS_clock_gettime, 0, time);
		raw(SYS_clock_settime, 0, time);
		raw(SYS_clock_getres, 0, time);
		raw(SYS_nanosleep, time, time);
		raw(SYS_clock_nanosleep, 1, 0, time, time);
		raw(SYS_clock_nanosleep, 1, DIRTY(1), time, time);
	}
}

static void adjustments(void)
{
	struct timex *timex = edge_alloc(sizeof *timex);

	for (EACH_POINTER(any, sizeof *timex)) {
		raw(SYS_adjtimex, any);
		raw(SYS_clock_adjtime, 0, any);
	}
	for (EACH_BIT(bit, 32)) {
		timex->modes = (unsigned)bit;
		timex->status = (int)bit;
		raw(SYS_adjtimex, timex);
	}
	timex->modes = ADJ_OFFSET_SINGLESHOT;
	raw(SYS_adjtimex, timex);
	timex->modes = ADJ_OFFSET_SS_READ;
	raw(SYS_adjtimex, timex);
}

static void timers(void)
{
	for (EACH_POINTER(value, 2 * TIMESPEC_SIZE)) {
		raw(SYS_getitimer, 0, value);
		raw(SYS_setitimer, 1, value, value);
		raw(SYS_timer_gettime, DIRTY(-2), value);
		raw(SYS_timer_settime, DIRTY(-2), 0, value, value);
		raw(SYS_timerfd_gettime, DIRTY(0), value);
		raw(SYS_timerfd_settime, DIRTY(0), 0, value, value);
	}
	for (IN_RANGE(which, -1, 3))
		raw(SYS_getitimer, DIRTY(which), NULL);
	for (EACH_BIT(flag, 32)) {
		raw(SYS_timer_settime, 1, DIRTY(flag), NULL, NULL);
		raw(SYS_timerfd_create, 1, DIRTY(flag));
		raw(SYS_timerfd_settime, -1, DIRTY(flag), NULL, NULL);
	}
	raw(SYS_alarm, DIRTY(-2));
	raw(SYS_timer_delete, DIRTY(-2));
	raw(SYS_timer_getoverrun, DIRTY(-2));
}

static void notifications(void)
{
	struct sigevent *event = edge_alloc(sizeof *event);

	for (EACH_POINTER(any, sizeof *event))
		raw(SYS_timer_create, 0, any, any);
	for (IN_RANGE(method, -1, 5)) {
		fill_pattern(event, sizeof *event);
		event->sigev_notify = method;
		raw(SYS_timer_create, 0, event, NULL);
		memset(event, 0, sizeof *event);
		event->sigev_notify = method;
		event->sigev_signo = SIGALRM;
		raw(SYS_timer_create, 0, event, NULL);
	}
}

static void time64_calls(void)
{
#ifdef __i386__
	for (EACH_POINTER(time, 16)) {
		raw(SYS_clock_gettime64, 0, time);
		raw(SYS_clock_settime64, 0, time);
		raw(SYS_clock_getres_time64, 0, time);
		raw(SYS_clock_nanosleep_time64, 1, 0, time, time);
	}
	for (EACH_POINTER(value, 32)) {
		raw(SYS_timer_gettime64, 1, value);
		raw(SYS_timer_settime64, 1, 1, value, value);
		raw(SYS_timerfd_gettime64, 0, value);
		raw(SYS_timerfd_settime64, 0, 1, value, value);
	}
	for (EACH_POINTER(timex, 208))
		raw(SYS_clock_adjtime64, 0, timex);
#endif
}

static void resources(void)
{
	static const uint64_t limits[] = {1023, 1024, 1025, 2048, 8 << 20, INT32_MAX, UINT32_MAX};
	uint64_t *wide = edge_alloc(2 * sizeof *wide);
	unsigned long *narrow = edge_alloc(2 * sizeof *narrow);

	for (IN_RANGE(which, -3, 17)) {
		raw(SYS_getrlimit, DIRTY(which), NULL);
		raw(SYS_getrusage, DIRTY(which), NULL);
	}
	for (size_t i = 0; i < COUNT_OF(limits); i++) {
		narrow[1] = (unsigned long)(wide[1] = limits[i]);
		raw(SYS_setrlimit, 3, narrow);
		raw(SYS_prlimit64, 0, 3, wide, NULL);
	}
	for (EACH_POINTER(limit, 2 * sizeof(long))) {
		raw(SYS_getrlimit, 0, limit);
		raw(SYS_setrlimit, 0, limit);
#ifdef SYS_ugetrlimit
		raw(SYS_ugetrlimit, 0, limit);
#endif
	}
	for (EACH_POINTER(limit, 2 * sizeof *wide))
		raw(SYS_prlimit64, DIRTY(NO_SUCH_PID), 0, limit, limit);
	for (EACH_POINTER(usage, 18 * sizeof(long)))
		raw(SYS_getrusage, 0, usage);
	for (EACH_POINTER(times, 4 * sizeof(long)))
		raw(SYS_times, times);
}

int main(void)
{
	REQUIRE_INJECTED(raw(SYS_clock_settime, 99, NULL));
	probe_begin();
	clock_ids();
	clocks();
	adjustments();
	timers();
	notifications();
	time64_calls();
	resources();
	probe_end();
	return 0;
}
