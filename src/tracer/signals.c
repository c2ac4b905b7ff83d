#include "tracer/signals.h"

#include "base/alarm.h"
#include "base/diagnostics.h"
#include "base/output_queue.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#define ORPHAN_SIGNAL (SIGRTMAX - 1)

/* Signal handlers have no other way to reach these. */
static volatile sig_atomic_t fatal_signal;
static volatile pid_t forward_to;
static void (*before_crash)(void);

static const int interrupts[] = {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGTERM};
static const int crashes[] = {SIGILL, SIGTRAP, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGSYS};
static const int accidents[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGVTALRM, SIGPROF,
				SIGXCPU, SIGIO,   SIGPWR,  SIGSTKFLT};

static void on_fatal(int signal)
{
	int saved_errno = errno;

	fatal_signal = signal == ORPHAN_SIGNAL ? SIGKILL : signal;
	output_queue_hurry();
	alarm_insist(true);
	errno = saved_errno;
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
	alarm_prepare();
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
	alarm_insist(false);
	alarm_set(0);
}

int signals_take_fatal(void)
{
	int signal = fatal_signal;

	if (signal) {
		alarm_insist(false);
		fatal_signal = 0;
	}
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
