/* sched_loads LOAD [NUMBER]: calls whose use of time is known. They are nanosleep, preadv and
 * readv. */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

static long number;
static int there[2], back[2];
static pthread_barrier_t barrier;

static void sleep_ms(long milliseconds)
{
	raw(SYS_nanosleep, &(struct timespec){.tv_nsec = milliseconds * 1000000});
}

static void stay_on_one_cpu(void)
{
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

static long long cpu_time_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static pid_t start_hog(void)
{
	stay_on_one_cpu();
	REQUIRE(pipe(back) == 0);

	pid_t hog = fork();
	if (hog == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		close(back[1]);
		for (;;)
			continue;
	}
	close(back[1]);
	REQUIRE(hog > 0 && read(back[0], &(char){0}, 1) == 0);
	return hog;
}

static void stop_hog(pid_t hog)
{
	kill(hog, SIGKILL);
	waitpid(hog, NULL, 0);
}

/* Prints the CPU time that it took, by the thread's own clock. */
static void read_zeros(void)
{
	static char buffer[2000000];
	static struct iovec parts[1000];
	int zero = open("/dev/zero", O_RDONLY);

	for (size_t i = 0; i < COUNT_OF(parts); i++)
		parts[i] = (struct iovec){buffer, sizeof buffer};

	long long start_ns = cpu_time_ns();
	REQUIRE(raw(SYS_preadv, zero, parts, COUNT_OF(parts)) > 0);
	printf("%lld\n", cpu_time_ns() - start_ns);
}

static void read_zeros_beside_hog(void)
{
	pid_t hog = start_hog();

	read_zeros();
	stop_hog(hog);
}

/* A batch thread does not preempt when it wakes. */
static void nap_beside_hog(void)
{
	pid_t hog = start_hog();

	REQUIRE(sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0}) == 0);
	for (int i = 0; i < 20; i++)
		sleep_ms(1);
	stop_hog(hog);
}

static void pass_byte(int from, int to)
{
	char byte = 0;

	for (long i = 0; i < number; i++) {
		REQUIRE(readv(from, &(struct iovec){&byte, 1}, 1) == 1);
		REQUIRE(write(to, &byte, 1) == 1);
	}
}

static void *echo(void *unused)
{
	prctl(PR_SET_NAME, "ec\tho");
	pass_byte(there[0], back[1]);
	return unused;
}

static void take_turns(void)
{
	pthread_t other;

	stay_on_one_cpu();
	REQUIRE(pipe(there) == 0 && pipe(back) == 0 && write(back[1], "", 1) == 1);
	REQUIRE(pthread_create(&other, NULL, echo, NULL) == 0);
	pass_byte(back[0], there[1]);
	pthread_join(other, NULL);
}

static void *take_turns_on_cue(void *unused)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
	pass_byte(there[0], back[1]);
	return unused;
}

/* Between its two lines it needs nothing of a tracer that selects only nanosleep. */
static void flood(void)
{
	pthread_t other;

	stay_on_one_cpu();
	pthread_barrier_init(&barrier, NULL, 2);
	REQUIRE(pipe(there) == 0 && pipe(back) == 0 && write(back[1], "", 1) == 1);
	REQUIRE(pthread_create(&other, NULL, take_turns_on_cue, NULL) == 0);
	pthread_barrier_wait(&barrier);
	dprintf(STDOUT_FILENO, "ready %d\n", getpid());
	probe_await();
	pthread_barrier_wait(&barrier);
	pass_byte(back[0], there[1]);
	probe_say("done");
	pthread_join(other, NULL);
	sleep_ms(20);
}

static void *nap_in_crowd(void *unused)
{
	pthread_barrier_wait(&barrier);
	sleep_ms(20);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void crowd(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, (unsigned)number);
	for (long i = 1; i < number; i++)
		REQUIRE(pthread_create(&thread, NULL, nap_in_crowd, NULL) == 0);
	nap_in_crowd(NULL);
}

static void *run_sleep(void *unused)
{
	execl("/proc/self/exe", "sched_loads", "sleep", NULL);
	return unused;
}

static void exec_in_thread(void)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, run_sleep, NULL) == 0);
	pthread_join(thread, NULL);
}

static void sleep_once(void)
{
	sleep_ms(100);
}

static void short_naps(void)
{
	for (long i = 0; i < number; i++)
		raw(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000});
}

static void sleep_on_cue(void)
{
	while (probe_await())
		sleep_once();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} loads[] = {
		{"sleep", sleep_once},
		{"sleep-on-cue", sleep_on_cue},
		{"short-naps", short_naps},
		{"zeros", read_zeros},
		{"zeros-beside-hog", read_zeros_beside_hog},
		{"naps-beside-hog", nap_beside_hog},
		{"turns", take_turns},
		{"flood", flood},
		{"crowd", crowd},
		{"exec-in-thread", exec_in_thread},
	};

	number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
	for (size_t i = 0; i < COUNT_OF(loads); i++) {
		if (strcmp(argv[1], loads[i].name) == 0) {
			loads[i].run();
			return 0;
		}
	}
	return 1;
}
