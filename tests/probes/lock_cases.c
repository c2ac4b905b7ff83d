/* Usage: lock_cases CASE. Waits for test_locks.py. Those that block print as lock_zoo/zoo.h says.
 */
#include "lock_zoo/zoo.h"

#include <errno.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <string.h>
#include <sys/wait.h>

#define FUTEX_WAITV_NUMBER 449
#define FUTEX_WAIT_NUMBER 455
#define FUTEX2_PRIVATE_WORD (128 | 2)

static const struct timespec long_ago, far_off = {.tv_sec = 0x7fff0000};
static pthread_mutex_t busy = PTHREAD_MUTEX_INITIALIZER, guard = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t idle = PTHREAD_COND_INITIALIZER;
static sem_t empty;
static int word;

static void *lock_and_unlock(void *tid)
{
	__atomic_store_n((pid_t *)tid, own_tid(), __ATOMIC_RELEASE);
	pthread_mutex_lock(&busy);
	pthread_mutex_unlock(&busy);
	return NULL;
}

static int is_asleep(pid_t tid)
{
	char text[256] = {0};

	snprintf(text, sizeof text, "/proc/self/task/%d/stat", tid);
	int fd = open(text, O_RDONLY);
	ssize_t length = read(fd, text, sizeof text - 1);
	close(fd);
	return length > 0 && strstr(text, ") S ");
}

static void contend(void)
{
	pthread_t thread;
	pid_t tid = 0;

	pthread_mutex_lock(&busy);
	pthread_create(&thread, NULL, lock_and_unlock, &tid);
	while (!__atomic_load_n(&tid, __ATOMIC_ACQUIRE) || !is_in_futex(tid) || !is_asleep(tid))
		sched_yield();
	pthread_mutex_unlock(&busy);
	pthread_join(thread, NULL);
}

/* Three waits for `busy`, two for `idle`, one for `empty`, and five of `word` that fail. */
static void mixed(void)
{
	struct timespec soon;

	for (int i = 0; i < 3; i++)
		contend();
	pthread_mutex_lock(&guard);
	pthread_cond_timedwait(&idle, &guard, &long_ago);
	clock_gettime(CLOCK_REALTIME, &soon);
	soon.tv_sec += soon.tv_nsec >= 950000000;
	soon.tv_nsec = (soon.tv_nsec + 50000000) % 1000000000;
	pthread_cond_timedwait(&idle, &guard, &soon);
	sem_init(&empty, 0, 0);
	sem_timedwait(&empty, &long_ago);
	for (int i = 0; i < 5; i++)
		syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 1, NULL);
	printf("%d\n", own_tid());
}

static void other_calls(void)
{
	struct {
		unsigned long long value, address;
		unsigned flags, reserved;
	} waiters[2] = {{1, (unsigned long)&word, FUTEX2_PRIVATE_WORD, 0}};

	waiters[1] = waiters[0];
	syscall(FUTEX_WAIT_NUMBER, &word, 1, ~0U, FUTEX2_PRIVATE_WORD, NULL, 0);
	syscall(FUTEX_WAITV_NUMBER, waiters, 1, 0, NULL, 0);
	syscall(FUTEX_WAITV_NUMBER, waiters, 2, 0, NULL, 0);
	syscall(FUTEX_WAITV_NUMBER, NULL, 2, 0, NULL, 0);
	syscall(SYS_futex, NULL, FUTEX_WAIT_PRIVATE, 1, NULL);
}

static void *lock_and_end(void *unused)
{
	pthread_mutex_lock(&guard);
	return unused;
}

/* Held by the waiter itself, by a thread that has ended, and by the parent of a fork. */
static void odd_holders(void)
{
	pthread_t thread;

	pthread_mutex_lock(&busy);
	pthread_mutex_timedlock(&busy, &long_ago);
	pthread_create(&thread, NULL, lock_and_end, NULL);
	pthread_join(thread, NULL);
	if (fork() == 0)
		_exit(pthread_mutex_timedlock(&busy, &long_ago) != ETIMEDOUT);
	wait(NULL);
	pthread_mutex_timedlock(&guard, &long_ago);
}

static void on_heap(void)
{
	pthread_mutex_t *mutex = calloc(1, sizeof *mutex);

	pthread_mutex_lock(mutex);
	pthread_mutex_timedlock(mutex, &long_ago);
	free(mutex);
}

WAITER(lock_busy, pthread_mutex_lock(&busy))
WAITER(await_timed, pthread_mutex_lock(&guard), pthread_cond_timedwait(&idle, &guard, &far_off))
WAITER(sleep_long, poll(NULL, 0, 3600000))

static void blocked(void)
{
	pthread_mutex_lock(&busy);
	start_waiter(sleep_long);
	EXHIBIT(lock_busy, "mutex", own_tid(), &busy);
	EXHIBIT(await_timed, "condvar", 0, &idle);
	stay_open();
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} cases[] = {{"mixed", mixed},
		     {"other_calls", other_calls},
		     {"odd_holders", odd_holders},
		     {"on_heap", on_heap},
		     {"blocked", blocked}};

	for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
		if (strcmp(argv[1], cases[i].name) == 0) {
			cases[i].run();
			return 0;
		}
	}
	return 1;
}
