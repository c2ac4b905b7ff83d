/*
 * Many tasks at once, with numbered calls: chdir("/mark/0") and so on, each made exactly once.
 * Usage: turmoil WAY COUNT [COUNT...]. With several counts, it says "rest" after each and waits.
 */
#include "probe.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/sdt.h>
#include <sys/wait.h>

#define SMALL_STACK (64 * 1024UL)
#define SIGNALS_IN_FLIGHT 64
#define CHILDREN_AT_ONCE 4

/* Shared with children. */
static struct {
	atomic_long marks;
	atomic_long spins_begun;
	atomic_long spins_ended;
} * tally;

static pthread_barrier_t all_there;
static long execs_left;
static long marks_after_storm;

__attribute__((noinline)) static void mark(void)
{
	long number = tally->marks++;
	char path[32];

	snprintf(path, sizeof path, "/mark/%ld", number);
	DTRACE_PROBE1(turmoil, mark, number);
	REQUIRE(raw(SYS_chdir, path) == -ENOENT);
}

static pthread_t start_thread(void *(*function)(void *))
{
	pthread_attr_t small;
	pthread_t thread;
	int error;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, SMALL_STACK);
	/* The kernel refuses a new thread while another is in execve. */
	while ((error = pthread_create(&thread, &small, function, NULL)) == EAGAIN && execs_left)
		sched_yield();
	REQUIRE(error == 0);
	return thread;
}

static void *spin(void *unused)
{
	for (;;) {
		tally->spins_begun++;
		DTRACE_PROBE(turmoil, spin);
		REQUIRE(raw(SYS_chdir, "/spin") == -ENOENT);
		tally->spins_ended++;
	}
}

static void reap(pid_t child, int expected_status)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) > 0 && status == expected_status);
}

static void calls(long count)
{
	while (count--)
		mark();
}

static void *meet_and_mark(void *unused)
{
	pthread_barrier_wait(&all_there);
	mark();
	return NULL;
}

static void threads(long count)
{
	pthread_t *all = calloc(count, sizeof *all);

	pthread_barrier_init(&all_there, NULL, count);
	for (long i = 0; i < count; i++)
		all[i] = start_thread(meet_and_mark);
	for (long i = 0; i < count; i++)
		pthread_join(all[i], NULL);
	free(all);
}

static void start_short_process(long turn)
{
	pid_t child = turn % 3 ? fork() : vfork(); /* NOLINT(*vfork) */

	if (child == 0) {
		mark(); /* NOLINT(*Vfork) */
		if (turn % 4 == 0)
			execl("/proc/self/exe", "turmoil", "calls", "0", NULL);
		_exit(turn % 4 == 0);
	}
	REQUIRE(child > 0);
}

static void processes(long count)
{
	for (long i = 0; i < count + CHILDREN_AT_ONCE; i++) {
		if (i < count)
			start_short_process(i);
		if (i >= CHILDREN_AT_ONCE)
			reap(-1, 0);
	}
}

static void crowd(long count)
{
	int gate[2];

	REQUIRE(pipe(gate) == 0);
	for (long i = 0; i < count; i++) {
		if (fork() == 0) {
			close(gate[1]);
			REQUIRE(read(gate[0], &(char){0}, 1) == 0);
			mark();
			_exit(0);
		}
	}
	close(gate[1]);
	while (count--)
		reap(-1, 0);
	close(gate[0]);
}

static void *exec_again(void *unused)
{
	char left[32];
	char marks[48];

	snprintf(left, sizeof left, "%ld", execs_left - 1);
	snprintf(marks, sizeof marks, "MARKS=%ld", (long)tally->marks);
	execle("/proc/self/exe", "turmoil", "execs", left, NULL, (char *[]){marks, NULL});
	REQUIRE(!"exec");
	return NULL;
}

/* Three threads race to execve, while the leader and others make calls. */
static void execs(long count)
{
	if (!count)
		return;
	execs_left = count;
	mark();
	for (int i = 0; i < 7; i++)
		start_thread(i < 4 ? spin : exec_again);
	spin(NULL);
}

static void mark_in_handler(int signal)
{
	int saved_errno = errno;

	mark();
	errno = saved_errno;
}

static void *doze(void *unused)
{
	while (tally->marks < marks_after_storm)
		usleep(100);
	return NULL;
}

/* Signals that are queued, so that they can be counted, among ignored ones and job control. */
static _Noreturn void send_storm(pid_t target, long count)
{
	long first = tally->marks;

	for (long i = 0; i < count; i++) {
		while (i % 16 == 0 && first + i - tally->marks > SIGNALS_IN_FLIGHT)
			usleep(100);
		REQUIRE(sigqueue(target, SIGRTMIN, (union sigval){.sival_int = (int)i + 1}) == 0);
		REQUIRE(kill(target, i % 16 ? SIGWINCH : SIGSTOP) == 0);
		if (i % 16 == 3 || i == count - 1)
			REQUIRE(kill(target, SIGCONT) == 0);
	}
	_exit(0);
}

static void signals(long count)
{
	marks_after_storm = tally->marks + count;

	pthread_t others[] = {start_thread(doze), start_thread(doze)};

	signal(SIGRTMIN, mark_in_handler);
	pid_t sender = fork();
	if (sender == 0)
		send_storm(getppid(), count);
	reap(sender, 0);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		pthread_join(others[i], NULL);
}

static _Noreturn void be_victim(void)
{
	start_thread(spin);
	start_thread(spin);
	for (long turn = 0;; turn++) {
		pid_t child = turn % 2 ? fork() : vfork(); /* NOLINT(*vfork) */

		if (child == 0)
			_exit(0);
		reap(child, 0);
	}
}

/* Each child is killed wherever it happens to be, as it makes threads and children of its own. */
static void kills(long count)
{
	for (long i = 0; i < count; i++) {
		pid_t child = fork();

		if (child == 0)
			be_victim();
		REQUIRE(child > 0);
		usleep(i * 37 % 1000);
		kill(child, SIGKILL);
		reap(child, SIGKILL);
		mark();
	}
	printf("spins: %ld to %ld\n", (long)tally->spins_ended, (long)tally->spins_begun);
}

/* The parent is in vfork until the test lets the child go on. Both survive Ctrl-C. */
static void vforks(long count)
{
	signal(SIGINT, SIG_IGN);
	while (count--) {
		pid_t child = vfork(); /* NOLINT(*vfork) */

		if (child == 0) {
			/* NOLINTBEGIN(*Vfork) */
			probe_say("in vfork");
			probe_await();
			mark();
			/* NOLINTEND(*Vfork) */
			_exit(0);
		}
		reap(child, 0);
	}
}

static const struct {
	const char *name;
	void (*run)(long count);
} ways[] = {
	{"calls", calls}, {"threads", threads}, {"processes", processes}, {"crowd", crowd},
	{"execs", execs}, {"signals", signals}, {"kills", kills},         {"vforks", vforks},
};

int main(int argc, char **argv)
{
	const char *marks = getenv("MARKS");
	size_t way = 0;

	tally = mmap(NULL, sizeof *tally, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		     0);
	tally->marks = marks ? strtol(marks, NULL, 10) : 0;
	while (strcmp(ways[way].name, argv[1]) != 0)
		REQUIRE(++way < COUNT_OF(ways));
	for (int i = 2; i < argc; i++) {
		ways[way].run(strtol(argv[i], NULL, 10));
		if (argc > 3) {
			printf("%d rests after %ld\n", getpid(), (long)tally->marks);
			fflush(stdout);
			probe_await();
		}
	}
	if (tally->marks)
		printf("marks: %ld\n", (long)tally->marks);
	return 0;
}
