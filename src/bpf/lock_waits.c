/* --locks: the holder comes from the bytes captured at the entry, and the name from live memory. */
#include "base/memory.h"
#include "bpf/engine.h"
#include "locks/lock_watch.h"
#include "proc/threads.h"

/* A process keeps what was found for this many futex words. */
#define KNOWN_LOCK_LIMIT 4096
/* In /proc/TID/stat. It is 0 once the thread has given up its memory. */
#define PROC_STAT_STACK_START 28

struct known_lock {
	struct lock_wait lock;
	char name[];
};

static void remember(struct bpf_process *process, remote_ptr word, const struct lock_wait *lock)
{
	struct known_lock *known = map_get(&process->known_locks, word);

	if (!lock->name || (known && strcmp(known->name, lock->name) == 0))
		return;
	if (process->known_locks.count == KNOWN_LOCK_LIMIT)
		map_release(&process->known_locks, free);
	free(map_remove(&process->known_locks, word));
	known = xcalloc(1, sizeof *known + strlen(lock->name) + 1);
	known->lock = *lock;
	memcpy(known->name, lock->name, strlen(lock->name));
	map_put(&process->known_locks, word, known);
}

/* Nothing can be looked up through a thread that has ended since. */
static void recall(const struct bpf_process *process, remote_ptr word, struct watched_wait *watched)
{
	const struct known_lock *known = map_get(&process->known_locks, word);
	struct lock_wait lock = known ? known->lock : watched->lock;

	lock.name = known ? known->name : NULL;
	lock.holder = lock.kind == watched->lock.kind ? watched->lock.holder : 0;
	watched_wait_keep(watched, lock);
}

const struct lock_wait *lock_waits_enter(struct capture *capture, struct bpf_thread *thread,
					 const struct event *entry)
{
	struct event lenient = *entry;
	struct unwind_registers registers;

	lenient.source = &capture->source.with_live_memory;
	if (!captured_source_registers(&capture->source, &registers) ||
	    !lock_watch_enter(capture->locks, &thread->lock, &lenient, &registers))
		return NULL;

	struct watched_wait *watched = thread->lock;

	if (!watched->lock.holder &&
	    map_get(&capture->threads.by_tid, (uint64_t)watched->absent_holder))
		watched->lock.holder = watched->absent_holder;
	if (capture->options.mode == CAPTURE_FAST)
		return &watched->lock;
	if (proc_stat_field(thread->tid, PROC_STAT_STACK_START))
		remember(thread->process, watched->wait.word, &watched->lock);
	else
		recall(thread->process, watched->wait.word, watched);
	return &watched->lock;
}

void lock_waits_leave(struct capture *capture, struct bpf_thread *thread, const struct event *exit)
{
	const struct ring_head *record = capture->source.record;
	struct event lenient = *exit;

	lenient.source = &capture->source.with_live_memory;
	if (!record || record->flags & RING_STOPS)
		lock_watch_leave(capture->locks, thread->lock, &lenient);
}
