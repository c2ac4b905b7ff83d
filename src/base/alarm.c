#include "base/alarm.h"

#include "base/clock.h"
#include "base/diagnostics.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>

#define ALARM_SIGNAL SIGRTMAX
/* A signal that comes just before a wait does not end it, so the alarm repeats. */
#define ALARM_REPEAT_NS (10 * NS_PER_MS)

/* Signal handlers have no other way to reach these. */
static timer_t alarm_timer;
static bool has_alarm;
static volatile sig_atomic_t insists;
static sigjmp_buf *volatile escape;

static struct itimerspec repeating_from(uint64_t ns)
{
	return (struct itimerspec){
		.it_value = {(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)},
		.it_interval = {0, ALARM_REPEAT_NS},
	};
}

static void arm(uint64_t deadline_ns)
{
	struct itimerspec setting = repeating_from(deadline_ns);

	if (has_alarm)
		timer_settime(alarm_timer, TIMER_ABSTIME, &setting, NULL);
}

void alarm_set(uint64_t deadline_ns)
{
	arm(deadline_ns);
	if (insists)
		arm(1);
}

static void on_alarm(UNUSED int signal)
{
	sigjmp_buf *target = escape;

	escape = NULL;
	if (target)
		siglongjmp(*target, 1);
}

bool alarm_limit_call(void (*call)(void *context), void *context, uint64_t limit_ns)
{
	struct itimerspec limit = repeating_from(limit_ns);
	struct itimerspec before;
	volatile bool returned = false;
	sigjmp_buf here;

	timer_settime(alarm_timer, 0, &limit, &before);
	if (sigsetjmp(here, true) == 0) {
		escape = &here;
		call(context);
		escape = NULL;
		returned = true;
	}
	timer_settime(alarm_timer, 0, &before, NULL);
	if (insists)
		arm(1);
	return returned;
}

void alarm_insist(bool wanted)
{
	insists = wanted;
	if (wanted)
		arm(clock_ns(CLOCK_MONOTONIC) + ALARM_REPEAT_NS);
}

void alarm_prepare(void)
{
	struct sigevent notice = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = ALARM_SIGNAL};
	sigset_t set;

	sigaction(ALARM_SIGNAL, &(struct sigaction){.sa_handler = on_alarm}, NULL);
	sigemptyset(&set);
	sigaddset(&set, ALARM_SIGNAL);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	if (timer_create(CLOCK_MONOTONIC, &notice, &alarm_timer) < 0)
		die_error(errno, "timer_create");
	has_alarm = true;
}
