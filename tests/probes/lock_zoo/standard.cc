// The locks of C++'s library.
#include "zoo.h"

#include <barrier>
#include <condition_variable>
#include <future>
#include <latch>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <thread>

std::mutex plain, guard;
std::recursive_mutex recursive;
std::timed_mutex timed;
std::shared_mutex shared;
std::condition_variable never;
std::once_flag once;
std::promise<int> promise;
std::counting_semaphore<4> empty(0);
std::latch latch(1);
std::barrier<> barrier(2);
std::atomic<int> flag;
std::thread sleeper;
std::atomic<pid_t> once_tid, static_tid, sleeper_tid;

static int sleep_as(std::atomic<pid_t> &tid)
{
	tid = own_tid();
	stay();
}

static pid_t await(const std::atomic<pid_t> &tid)
{
	while (!tid)
		sched_yield();
	return tid;
}

WAITER(lock_plain, std::lock_guard held(plain))
WAITER(lock_recursive, recursive.lock())
WAITER(lock_timed, timed.try_lock_for(std::chrono::hours(1)))
WAITER(lock_shared, shared.lock_shared())
WAITER(lock_exclusive, shared.lock())
WAITER(await_notice, std::unique_lock held(guard); never.wait(held))
WAITER(await_timed, std::unique_lock held(guard); never.wait_for(held, std::chrono::hours(1)))
WAITER(call_once, std::call_once(once, [] { sleep_as(once_tid); }))
WAITER(initialize_static, static volatile int value = sleep_as(static_tid); value = value + 1)
WAITER(get_future, promise.get_future().get())
WAITER(acquire, empty.acquire())
WAITER(await_latch, latch.wait())
WAITER(arrive, barrier.arrive_and_wait())
WAITER(await_flag, flag.wait(0))
WAITER(join, sleeper.join())

int main()
{
	pid_t me = own_tid();

	plain.lock();
	recursive.lock();
	timed.lock();
	shared.lock();
	sleeper = std::thread([] { sleep_as(sleeper_tid); });
	start_waiter(call_once);
	start_waiter(initialize_static);

	EXHIBIT(lock_plain, "mutex", me, &plain);
	EXHIBIT(lock_recursive, "mutex", me, &recursive);
	EXHIBIT(lock_timed, "mutex", me, &timed);
	EXHIBIT(lock_shared, "rwlock", me, &shared);
	EXHIBIT(lock_exclusive, "rwlock", me, &shared);
	EXHIBIT(await_notice, "condvar", 0, &never);
	EXHIBIT(await_timed, "condvar", 0, &never);
	await(once_tid);
	EXHIBIT(call_once, "once", once_tid, &once);
	await(static_tid);
	EXHIBIT(initialize_static, "once", static_tid, nullptr);
	EXHIBIT(get_future, "condvar", 0, nullptr);
	EXHIBIT(acquire, "semaphore", 0, &empty);
	EXHIBIT(await_latch, "barrier", 0, &latch);
	EXHIBIT(arrive, "barrier", 0, nullptr);
	EXHIBIT(await_flag, "unknown", 0, &flag);
	EXHIBIT(join, "join", await(sleeper_tid), nullptr);
	stay_open();
}
