/* Hangs in the way that argv[1] names. Each thread prints "NAME TID" as it starts. */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define AN_HOUR 3600
#define BIG_WRITE (1 << 20)

static pthread_mutex_t first = PTHREAD_MUTEX_INITIALIZER, second = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t third = PTHREAD_MUTEX_INITIALIZER, fourth = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t all_hold;
static char **arguments;

struct job {
	const char *name;
	void (*run)(struct job *job);
	pthread_mutex_t *held, *wanted;
	pthread_t thread;
};

static void introduce(const char *name)
{
	dprintf(STDOUT_FILENO, "%s %d\n", name, gettid());
}

static void *run_job(void *argument)
{
	struct job *job = argument;

	pthread_setname_np(pthread_self(), job->name);
	introduce(job->name);
	job->run(job);
	return NULL;
}

static struct job *spawn(const char *name, void (*run)(struct job *), pthread_mutex_t *held,
			 pthread_mutex_t *wanted)
{
	static struct job jobs[64];
	static size_t count;
	struct job *job = &jobs[count++];

	*job = (struct job){name, run, held, wanted, 0};
	pthread_create(&job->thread, NULL, run_job, job);
	return job;
}

static NOINLINE void wait_for_input(void)
{
	char byte;

	if (read(STDIN_FILENO, &byte, 1) < 0)
		exit(3);
}

static NOINLINE void cross(struct job *job)
{
	pthread_mutex_lock(job->held);
	pthread_barrier_wait(&all_hold);
	pthread_mutex_lock(job->wanted);
}

static NOINLINE void cross_for_an_hour(struct job *job)
{
	pthread_mutex_lock(job->held);
	pthread_barrier_wait(&all_hold);
	pthread_mutex_timedlock(job->wanted, &(struct timespec){time(NULL) + AN_HOUR, 0});
}

static NOINLINE void queue_up(struct job *job)
{
	pthread_barrier_wait(&all_hold);
	pthread_mutex_lock(job->wanted);
}

static void mutexes(void)
{
	pthread_barrier_init(&all_hold, NULL, 3);
	spawn("left", cross, &first, &second);
	spawn("right", cross, &second, &first);
	pthread_join(spawn("bystander", queue_up, NULL, &first)->thread, NULL);
}

static void two_cycles(void)
{
	pthread_barrier_init(&all_hold, NULL, 4);
	spawn("a", cross, &first, &second);
	spawn("b", cross, &second, &third);
	spawn("c", cross, &third, &first);
	spawn("selfish", cross, &fourth, &fourth);
	wait_for_input();
}

static void inheriting(void)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&first, &attributes);
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&second, &attributes);
	mutexes();
}

static void timed(void)
{
	pthread_barrier_init(&all_hold, NULL, 2);
	spawn("left", cross, &first, &second);
	spawn("right", cross_for_an_hour, &second, &first);
	wait_for_input();
}

static NOINLINE void read_table(struct job *job)
{
	pthread_mutex_lock(job->held);
	pthread_barrier_wait(&all_hold);
	pthread_rwlock_rdlock(&table);
}

static void rwlock(void)
{
	pthread_barrier_init(&all_hold, NULL, 2);
	pthread_rwlock_wrlock(&table);
	spawn("reader", read_table, &first, NULL);
	queue_up(&(struct job){.wanted = &first});
}

static void join(void)
{
	pthread_barrier_init(&all_hold, NULL, 1);
	pthread_mutex_lock(&first);
	pthread_join(spawn("child", queue_up, NULL, &first)->thread, NULL);
}

static void abandoned(void)
{
	pthread_barrier_init(&all_hold, NULL, 1);
	pthread_join(spawn("quitter", queue_up, NULL, &first)->thread, NULL);
	pthread_mutex_lock(&first);
}

static void leaderless(void)
{
	pthread_barrier_init(&all_hold, NULL, 2);
	spawn("left", cross, &first, &second);
	spawn("right", cross, &second, &first);
	pthread_exit(NULL);
}

static void processes(void)
{
	struct {
		pthread_mutex_t locks[2];
		pthread_barrier_t both_hold;
	} *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			 -1, 0);
	pthread_mutexattr_t of_mutex;
	pthread_barrierattr_t of_barrier;

	pthread_mutexattr_init(&of_mutex);
	pthread_mutexattr_setpshared(&of_mutex, PTHREAD_PROCESS_SHARED);
	pthread_mutex_init(&shared->locks[0], &of_mutex);
	pthread_mutex_init(&shared->locks[1], &of_mutex);
	pthread_barrierattr_init(&of_barrier);
	pthread_barrierattr_setpshared(&of_barrier, PTHREAD_PROCESS_SHARED);
	pthread_barrier_init(&shared->both_hold, &of_barrier, 2);

	int is_child = fork() == 0;
	if (is_child)
		introduce("child");
	pthread_mutex_lock(&shared->locks[is_child]);
	pthread_barrier_wait(&shared->both_hold);
	pthread_mutex_lock(&shared->locks[!is_child]);
}

/* No deadlock */

static NOINLINE void idle(struct job *job)
{
	pthread_mutex_lock(job->held);
	for (;;)
		pthread_cond_wait(&never, job->held);
}

static NOINLINE void nap(struct job *job)
{
	exit(job && nanosleep(&(struct timespec){AN_HOUR, 0}, NULL) ? 3 : 4);
}

static NOINLINE void watch(struct job *job)
{
	exit(job && poll(NULL, 0, AN_HOUR * 1000) ? 3 : 4);
}

static NOINLINE void spin(struct job *job)
{
	for (volatile int turning = job != NULL; turning;)
		continue;
}

static NOINLINE void open_fifo(struct job *job)
{
	exit(job && open("fifo", O_RDONLY) ? 3 : 4);
}

static void variety(void)
{
	for (int i = 0; i < 20; i++)
		spawn("idle", idle, &first, NULL);
	spawn("nap", nap, NULL, NULL);
	spawn("watch\n\033", watch, NULL, NULL);
	spawn("open", open_fifo, NULL, NULL);
	wait_for_input();
}

static void running(void)
{
	spawn("spin", spin, NULL, NULL);
	wait_for_input();
}

static void in_vfork(void)
{
	/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	if (vfork() == 0) {
		wait_for_input();
		_exit(0);
	}
	/* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
	wait(NULL);
}

static NOINLINE void big_write(void)
{
	static char data[BIG_WRITE];
	ssize_t written = write(STDERR_FILENO, data, sizeof data);

	exit(written == sizeof data ? 0 : 3);
}

/* Answers one client on loopback, and takes any failed call for fatal. */
static void server(void)
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	socklen_t length = sizeof address;
	struct epoll_event event = {.events = EPOLLIN};
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	int poller = epoll_create1(0);

	if (bind(listener, (struct sockaddr *)&address, length) || listen(listener, 1) ||
	    getsockname(listener, (struct sockaddr *)&address, &length) ||
	    epoll_ctl(poller, EPOLL_CTL_ADD, listener, &event))
		exit(4);
	dprintf(STDOUT_FILENO, "port %d\n", ntohs(address.sin_port));
	if (epoll_wait(poller, &event, 1, -1) != 1 || write(accept(listener, 0, 0), "hi", 2) != 2)
		exit(3);
}

/* Either order is safe under the third lock, but holders of different moments make a cycle. */
static NOINLINE void shuffle(struct job *job)
{
	for (;;) {
		pthread_mutex_lock(&third);
		pthread_mutex_lock(job->held);
		pthread_mutex_lock(job->wanted);
		pthread_mutex_unlock(&third);
		pthread_mutex_unlock(job->held);
		pthread_mutex_unlock(job->wanted);
	}
}

static void keep(struct job *job)
{
	pthread_mutex_lock(job->wanted);
	introduce("turn2");
	pause();
}

static void follow(struct job *job)
{
	pthread_mutex_lock(job->held);
	queue_up(job);
}

/* "late" begins to wait while we hold the lock, and "early" has it by the end. */
static void handed_on(void)
{
	pthread_barrier_init(&all_hold, NULL, 2);
	pthread_mutex_lock(&first);
	spawn("early", keep, NULL, &first);
	spawn("late", follow, &second, &first);
	wait_for_input();
	pthread_barrier_wait(&all_hold);
	introduce("turn1");
	wait_for_input();
	pthread_mutex_unlock(&first);
	pthread_mutex_lock(&second);
}

static void *return_at_once(void *nothing)
{
	return nothing;
}

static NOINLINE void breed(struct job *job)
{
	for (pthread_t child; job && pthread_create(&child, NULL, return_at_once, NULL) == 0;)
		pthread_join(child, NULL);
}

static void busy(void)
{
	spawn("left", shuffle, &first, &second);
	spawn("right", shuffle, &second, &first);
	spawn("breed", breed, NULL, NULL);
	wait_for_input();
}

static void run_again(struct job *job)
{
	if (job && poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
		execv("/proc/self/exe", arguments);
	exit(0);
}

static void execs(void)
{
	for (int i = 0; i < 8; i++)
		spawn("idle", idle, &first, NULL);
	pthread_join(spawn("exec", run_again, NULL, NULL)->thread, NULL);
}

static volatile sig_atomic_t handled;

static void count_signal(int signal)
{
	handled += signal != 0;
}

static NOINLINE void signal_itself(struct job *job)
{
	for (sig_atomic_t sent = 1; job; sent++) {
		if (raise(SIGUSR1) || handled != sent)
			exit(3);
	}
}

static void signals(void)
{
	signal(SIGUSR1, count_signal);
	spawn("signals", signal_itself, NULL, NULL);
	wait_for_input();
}

#define WAY(name)                                                                                  \
	{                                                                                          \
#name, name                                                                        \
	}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} ways[] = {WAY(mutexes), WAY(two_cycles), WAY(inheriting), WAY(timed),     WAY(rwlock),
		    WAY(join),    WAY(abandoned),  WAY(leaderless), WAY(processes), WAY(variety),
		    WAY(running), WAY(in_vfork),   WAY(big_write),  WAY(server),    WAY(busy),
		    WAY(execs),   WAY(signals),    WAY(handed_on)};

	arguments = argv;
	introduce("main");
	for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
		if (strcmp(argv[1], ways[i].name) == 0) {
			ways[i].run();
			return 0;
		}
	}
	return 4;
}
