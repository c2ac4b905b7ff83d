#include "tracer/signals.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/output_queue.h"

#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ALARM_SIGNAL SIGRTMAX
#define ORPHAN_SIGNAL (SIGRTMAX - 1)

/* A signal that comes just before a wait does not end it, so the alarm repeats. */
#define ALARM_REPEAT_NS (10 * NS_PER_MS)

/* Signal handlers have no other way to reach these. */
static volatile sig_atomic_t fatal_signal;
static timer_t alarm_timer;
static bool has_alarm;
static sigjmp_buf *volatile escape;
static volatile pid_t forward_to;
static void (*before_crash)(void);

static const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
static const int crashes[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
static const int accidents[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF,
				SIGXCPU, SIGIO,   SIGPWR,  SIGSTKFLT};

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
	if (fatal_signal)
		arm(1);
}

static void on_fatal(int signal)
{
	int saved_errno = errno;

	fatal_signal = signal == ORPHAN_SIGNAL ? SIGKILL : signal;
	output_queue_hurry();
	arm(clock_ns(CLOCK_MONOTONIC) + ALARM_REPEAT_NS);
	errno = saved_errno;
}

static void on_alarm(UNUSED int signal)
{
	sigjmp_buf *target = escape;

	escape = NULL;
	if (target)
		siglongjmp(*target, 1);
}

static void forward(int signal)
{
	int saved_errno = errno;

	if (!fatal_signal)
		fatal_signal = signal;
	if (forward_to)
		kill(forward_to, signal);
	errno = saved_errno;
}

static void set_handler(int signal, void (*handler)(int))
{
	sigaction(signal, &(struct sigaction){.sa_handler = handler}, NULL);
}

static void unblock(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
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
	if (fatal_signal)
		arm(1);
	return returned;
}

static void set_unless_ignored(int signal, void (*handler)(int))
{
	struct sigaction old;

	if (sigaction(signal, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
		set_handler(signal, handler);
}

static void set_handlers(enum interrupt_mode mode, void (*handler)(int))
{
	for (size_t i = 0; i < ARRAY_LENGTH(interrupts); i++) {
		if (mode == INTERRUPT_ANYWHERE)
			set_unless_ignored(interrupts[i], handler);
		else
			set_handler(interrupts[i], mode == INTERRUPT_WAITING ? handler : SIG_IGN);
	}
	for (size_t i = 0; i < ARRAY_LENGTH(accidents); i++)
		set_unless_ignored(accidents[i], handler);

	/* A write past the file size limit then fails like any other. */
	set_handler(SIGXFSZ, SIG_IGN);
	set_handler(SIGTTOU, SIG_IGN);
	set_handler(SIGTTIN, SIG_IGN);
	if (mode == INTERRUPT_NEVER_TSTP)
		set_handler(SIGTSTP, SIG_IGN);
}

void signals_catch(enum interrupt_mode mode)
{
	struct sigevent notice = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = ALARM_SIGNAL};

	set_handler(ALARM_SIGNAL, on_alarm);
	unblock(ALARM_SIGNAL);
	if (timer_create(CLOCK_MONOTONIC, &notice, &alarm_timer) < 0)
		die_error(errno, "timer_create");
	has_alarm = true;
	set_handlers(mode, on_fatal);
}

static void on_crash(int signal, siginfo_t *info, UNUSED void *context)
{
	if (info->si_code <= SI_USER && info->si_pid != getpid()) {
		on_fatal(signal);
		return;
	}
	before_crash();
	set_handler(signal, SIG_DFL);
	raise(signal);
}

void signals_catch_rest(void (*last_words)(void))
{
	const struct sigaction crash = {.sa_sigaction = on_crash, .sa_flags = SA_SIGINFO};
	struct sigaction old;

	before_crash = last_words;
	for (size_t i = 0; i < ARRAY_LENGTH(crashes); i++)
		sigaction(crashes[i], &crash, NULL);
	for (int signal = SIGRTMIN; signal <= SIGRTMAX; signal++) {
		if (sigaction(signal, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			set_handler(signal, on_fatal);
	}
}

void signals_forward(enum interrupt_mode mode, pid_t tracer)
{
	forward_to = tracer;
	set_handlers(mode, forward);
}

void signals_forward_rest(void)
{
	/* Once only, in case it is a crash of our own. */
	const struct sigaction once = {.sa_handler = forward, .sa_flags = (int)SA_RESETHAND};

	for (size_t i = 0; i < ARRAY_LENGTH(crashes); i++)
		sigaction(crashes[i], &once, NULL);
	for (int signal = SIGRTMIN; signal < ORPHAN_SIGNAL; signal++)
		set_unless_ignored(signal, forward);
}

int signals_end_forwarding(void)
{
	forward_to = 0;
	return signals_take_fatal();
}

void signals_watch_parent(pid_t parent)
{
	set_handler(ORPHAN_SIGNAL, on_fatal);
	unblock(ORPHAN_SIGNAL);
	prctl(PR_SET_PDEATHSIG, ORPHAN_SIGNAL);
	if (getppid() != parent)
		on_fatal(ORPHAN_SIGNAL);
}

void signals_ignore(void)
{
	prctl(PR_SET_PDEATHSIG, 0);
	set_handlers(INTERRUPT_NEVER_TSTP, SIG_IGN);
	fatal_signal = 0;
	alarm_set(0);
}

int signals_take_fatal(void)
{
	int signal = fatal_signal;

	if (signal)
		fatal_signal = 0;
	return signal;
}

bool signal_is_interrupt(int signal)
{
	for (size_t i = 0; i < ARRAY_LENGTH(interrupts); i++) {
		if (interrupts[i] == signal)
			return true;
	}
	return false;
}
