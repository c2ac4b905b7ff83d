/*
 * Threads that hit markers, raise SIGTRAP and make more such threads, until stdin ends. The
 * argument says whether SIGTRAP is "ignored" or "caught". With "changing", they only hit
 * markers while another thread keeps changing its action. With a second argument, "raising", some
 * only hit markers and the others only raise SIGTRAP. Status 0 is no harm.
 */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/sdt.h>
#include <unistd.h>

#define MAKER_COUNT 4
#define RAISER_COUNT 2

static void hit(int number)
{
	DTRACE_PROBE1(test, hit, number);
}

static void *raise_trap(void *unused)
{
	raise(SIGTRAP);
	hit(0);
	return unused;
}

static void *keep_raising(void *unused)
{
	while (raise(SIGTRAP) == 0)
		continue;
	return unused;
}

static void *make_threads(void *unused)
{
	pthread_t thread;

	while (pthread_create(&thread, NULL, raise_trap, NULL) == 0) {
		pthread_join(thread, NULL);
		hit(0);
	}
	return unused;
}

static void *hit_with_trap_blocked(void *unused)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	while (usleep(50) == 0)
		hit(0);
	return unused;
}

static void *change_action(__attribute__((unused)) void *unused)
{
	while (signal(SIGTRAP, hit) == SIG_DFL && signal(SIGTRAP, SIG_DFL) == hit &&
	       signal(SIGTRAP, SIG_IGN) == SIG_DFL && signal(SIGTRAP, SIG_DFL) == SIG_IGN)
		continue;
	_exit(1);
}

int main(int argc, char **argv)
{
	bool caught = argc > 1 && strcmp(argv[1], "caught") == 0;
	bool changing = argc > 1 && strcmp(argv[1], "changing") == 0;
	bool raising = argc > 2;
	struct sigaction action = {.sa_handler = caught ? hit : SIG_IGN};
	struct sigaction last;
	pthread_t thread;
	char byte;

	prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
	if (changing)
		pthread_create(&thread, NULL, change_action, NULL);
	else
		sigaction(SIGTRAP, &action, NULL);
	for (int i = 0; i < MAKER_COUNT; i++)
		pthread_create(&thread, NULL,
			       changing || raising ? hit_with_trap_blocked : make_threads, NULL);
	for (int i = 0; raising && i < RAISER_COUNT; i++)
		pthread_create(&thread, NULL, keep_raising, NULL);
	dprintf(1, "ready\n");
	while (read(0, &byte, 1) > 0)
		continue;
	sigaction(SIGTRAP, NULL, &last);
	return !changing && last.sa_handler != action.sa_handler;
}
