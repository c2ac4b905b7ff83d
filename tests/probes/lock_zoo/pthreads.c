/* The C library's locks. */
#include "zoo.h"

#include <malloc.h>
#include <semaphore.h>
#include <sys/mman.h>
#include <threads.h>

static const struct timespec far_off = {.tv_sec = 0x7fff0000};
static pid_t me;

/* Mutexes */

static pthread_mutex_t plain, recursive, checking, robust, inheriting, *shared;
static mtx_t c11_mutex;

static void hold(pthread_mutex_t *mutex, int (*set)(pthread_mutexattr_t *, int), int value)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	set(&attributes, value);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutex_lock(mutex);
}

WAITER(lock_plain, pthread_mutex_lock(&plain))
WAITER(lock_timed, pthread_mutex_timedlock(&plain, &far_off))
WAITER(lock_recursive, pthread_mutex_lock(&recursive))
WAITER(lock_checking, pthread_mutex_lock(&checking))
WAITER(lock_robust, pthread_mutex_lock(&robust))
WAITER(lock_robust_timed, pthread_mutex_timedlock(&robust, &far_off))
WAITER(lock_inheriting, pthread_mutex_lock(&inheriting))
WAITER(lock_shared, pthread_mutex_lock(shared))
WAITER(lock_c11, mtx_lock(&c11_mutex))

static void show_mutexes(void)
{
	shared = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	hold(&plain, pthread_mutexattr_settype, PTHREAD_MUTEX_NORMAL);
	hold(&recursive, pthread_mutexattr_settype, PTHREAD_MUTEX_RECURSIVE);
	hold(&checking, pthread_mutexattr_settype, PTHREAD_MUTEX_ERRORCHECK);
	hold(&robust, pthread_mutexattr_setrobust, PTHREAD_MUTEX_ROBUST);
	hold(&inheriting, pthread_mutexattr_setprotocol, PTHREAD_PRIO_INHERIT);
	hold(shared, pthread_mutexattr_setpshared, PTHREAD_PROCESS_SHARED);
	mtx_init(&c11_mutex, mtx_plain);
	mtx_lock(&c11_mutex);

	EXHIBIT(lock_plain, "mutex", me, &plain);
	EXHIBIT(lock_timed, "mutex", me, &plain);
	EXHIBIT(lock_recursive, "mutex", me, &recursive);
	EXHIBIT(lock_checking, "mutex", me, &checking);
	EXHIBIT(lock_robust, "mutex", me, &robust);
	EXHIBIT(lock_robust_timed, "mutex", me, &robust);
	EXHIBIT(lock_inheriting, "mutex", me, &inheriting);
	EXHIBIT(lock_shared, "mutex", me, shared);
	EXHIBIT(lock_c11, "mutex", me, &c11_mutex);
}

/* Condition variables */

static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER, retaken = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER, signalled = PTHREAD_COND_INITIALIZER;

WAITER(await, pthread_mutex_lock(&guard), pthread_cond_wait(&never, &guard))
WAITER(await_timed, pthread_mutex_lock(&guard), pthread_cond_timedwait(&never, &guard, &far_off))
WAITER(await_second_group, pthread_mutex_lock(&guard), pthread_cond_wait(&signalled, &guard))
WAITER(retake, pthread_mutex_lock(&retaken), pthread_cond_wait(&signalled, &retaken))

static void show_condvars(void)
{
	EXHIBIT(await, "condvar", 0, &never);
	EXHIBIT(await_timed, "condvar", 0, &never);

	pid_t tid = start_waiter(retake);
	while (!is_in_futex(tid))
		sched_yield();
	pthread_mutex_lock(&retaken);
	pthread_cond_signal(&signalled);
#ifdef __GLIBC__
	while (__atomic_load_n(&retaken.__data.__lock, __ATOMIC_ACQUIRE) != 2)
		sched_yield();
	announce(tid, "mutex", me, &retaken, "retake");
	EXHIBIT(await_second_group, "condvar", 0, &signalled);
#endif
}

/* The others that a program declares */

static pthread_rwlock_t written = PTHREAD_RWLOCK_INITIALIZER, shared_by_readers;
static sem_t empty, *shared_empty;
static pthread_barrier_t barrier;
static pthread_once_t once = PTHREAD_ONCE_INIT, outer_once = PTHREAD_ONCE_INIT;
static pthread_t sleeper;
static pid_t sleeper_tid;

static void initialize_for_ever(void)
{
	sleeper = pthread_self();
	__atomic_store_n(&sleeper_tid, own_tid(), __ATOMIC_RELEASE);
	stay();
}

WAITER(read_written, pthread_rwlock_rdlock(&written))
WAITER(write_written, pthread_rwlock_wrlock(&written))
WAITER(read_timed, pthread_rwlock_timedrdlock(&written, &far_off))
WAITER(write_read, pthread_rwlock_wrlock(&shared_by_readers))
WAITER(take, sem_wait(&empty))
WAITER(take_timed, sem_timedwait(&empty, &far_off))
WAITER(take_shared, sem_wait(shared_empty))
WAITER(meet, pthread_barrier_wait(&barrier))
WAITER(initialize, pthread_once(&once, initialize_for_ever))
WAITER(lock_inside_once, pthread_once(&outer_once, lock_plain))
WAITER(join, pthread_join(sleeper, NULL))

static void show_others(void)
{
	shared_empty = (sem_t *)(shared + 1);
	pthread_rwlock_wrlock(&written);
	pthread_rwlock_rdlock(&shared_by_readers);
	sem_init(&empty, 0, 0);
	sem_init(shared_empty, 1, 0);
	pthread_barrier_init(&barrier, NULL, 3);
	start_waiter(initialize);
	while (!__atomic_load_n(&sleeper_tid, __ATOMIC_ACQUIRE))
		sched_yield();

	EXHIBIT(read_written, "rwlock", me, &written);
	EXHIBIT(write_written, "rwlock", me, &written);
	EXHIBIT(read_timed, "rwlock", me, &written);
	EXHIBIT(write_read, "rwlock", 0, &shared_by_readers);
	EXHIBIT(take, "semaphore", 0, &empty);
	EXHIBIT(take_timed, "semaphore", 0, &empty);
	EXHIBIT(take_shared, "semaphore", 0, shared_empty);
	EXHIBIT(meet, "barrier", 0, &barrier);
	EXHIBIT(initialize, "once", sleeper_tid, &once);
	EXHIBIT(lock_inside_once, "mutex", me, &plain);
	EXHIBIT(join, "join", sleeper_tid, NULL);
}

/* Words that are no lock of the C library, though they look like one */

static struct {
	int lock, count, owner, users, kind, rest[5];
} __attribute__((aligned(8))) lookalike = {.lock = 2};
static int zeros[4];

WAITER(wait_on_two, syscall(SYS_futex, &lookalike, 128, 2, NULL, NULL, 0))
WAITER(wait_on_zero, syscall(SYS_futex, zeros, 128 | 9, 0, NULL, NULL, -1))

static void show_lookalikes(void)
{
	EXHIBIT(wait_on_two, "unknown", 0, &lookalike);
	EXHIBIT(wait_on_zero, "unknown", 0, zeros);
}

/* The library's own */

static FILE *file;
static void *volatile block;

WAITER(print, printf("%d", me))
WAITER(put, fputs("text", stdout))
WAITER(write_file, fwrite("text", 4, 1, file))
WAITER(lock_file, flockfile(file))

static void show_streams(void)
{
	file = fopen("/dev/null", "w");
	flockfile(stdout);
	flockfile(file);
	EXHIBIT(print, "stdio", me, stdout);
	EXHIBIT(put, "stdio", me, stdout);
	EXHIBIT(write_file, "stdio", me, file);
	EXHIBIT(lock_file, "stdio", me, file);
}

#ifdef __GLIBC__
static int may_allocate, arena_is_held;

static void await_arena(void)
{
	while (!__atomic_load_n(&may_allocate, __ATOMIC_ACQUIRE))
		sched_yield();
}

WAITER(allocate, await_arena(), block = malloc(5000))
WAITER(allocate_aligned, await_arena(), block = memalign(256, 5000))
WAITER(release, await_arena(), free(block))

static ssize_t write_for_ever(void *cookie, const char *data, size_t size)
{
	(void)cookie, (void)data, (void)size;
	__atomic_store_n(&arena_is_held, 1, __ATOMIC_RELEASE);
	stay();
}

/* malloc_stats prints while it holds an arena. */
WAITER(hold_arena, malloc_stats())

static void show_arena(void)
{
	block = malloc(5000);
	stderr = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_for_ever});
	setvbuf(stderr, NULL, _IONBF, 0);

	pid_t tids[] = {start_waiter(allocate), start_waiter(allocate_aligned),
			start_waiter(release)};
	pid_t holder = start_waiter(hold_arena);
	while (!__atomic_load_n(&arena_is_held, __ATOMIC_ACQUIRE))
		sched_yield();
	__atomic_store_n(&may_allocate, 1, __ATOMIC_RELEASE);
	announce(tids[0], "malloc", holder, NULL, "allocate");
	announce(tids[1], "malloc", holder, NULL, "allocate_aligned");
	announce(tids[2], "malloc", holder, NULL, "release");
}
#endif

int main(void)
{
	me = own_tid();
#ifdef __GLIBC__
	mallopt(M_ARENA_MAX, 1);
#endif
	show_mutexes();
	show_condvars();
	show_others();
	show_lookalikes();
	show_streams();
#ifdef __GLIBC__
	show_arena();
#endif
	stay_open();
}
