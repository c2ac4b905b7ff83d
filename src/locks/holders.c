#include "locks/holders.h"

#include "base/memory.h"
#include "proc/threads.h"

struct known_thread {
	pid_t tid, process;
	pid_t own_id; /* In its own namespace. */
	bool shares_pids;
};

static uint64_t own_key(pid_t process, pid_t own_id)
{
	return (uint64_t)process << 32 | (uint32_t)own_id;
}

/* What the thread is called here and in its own namespace. */
static bool read_thread(pid_t tid, struct known_thread *thread)
{
	*thread = (struct known_thread){tid, proc_process_of(tid), proc_own_id(tid, "NSpid"),
					proc_same_namespace(tid, PROC_SELF, "ns/pid")};
	return thread->process && thread->own_id;
}

static const struct known_thread *remember(struct holders *holders, const struct known_thread *read)
{
	struct known_thread *thread = xcalloc(1, sizeof *thread);

	holders_forget(holders, read->tid);
	*thread = *read;
	map_put(&holders->by_tid, (uint64_t)thread->tid, thread);
	map_put(&holders->by_own_id, own_key(thread->process, thread->own_id), thread);
	return thread;
}

static const struct known_thread *find_waiter(struct holders *holders, pid_t tid)
{
	const struct known_thread *known = map_get(&holders->by_tid, (uint64_t)tid);
	struct known_thread thread;

	return known || !read_thread(tid, &thread) ? known : remember(holders, &thread);
}

static pid_t translate(struct source *source, pid_t id)
{
	struct bytes text;
	pid_t ours = 0;

	if (!source->fact(source, FACT_OUR_PID, (uint64_t)id, &text))
		return 0;
	for (size_t i = 0; i < text.length; i++)
		ours = ours * 10 + (text.data[i] - '0');
	return ours;
}

pid_t holders_find(struct holders *holders, pid_t waiter, struct source *source, pid_t id)
{
	const struct known_thread *self = id > 0 ? find_waiter(holders, waiter) : NULL;
	struct known_thread thread;

	if (!self)
		return 0;

	const struct known_thread *known = map_get(&holders->by_own_id, own_key(self->process, id));
	if (known)
		return known->tid;
	if (!read_thread(self->shares_pids ? id : translate(source, id), &thread))
		return 0;
	return thread.process == self->process ? remember(holders, &thread)->tid : 0;
}

pid_t holders_own_id(struct holders *holders, pid_t waiter)
{
	const struct known_thread *self = find_waiter(holders, waiter);

	return self ? self->own_id : 0;
}

pid_t holders_untranslated(struct holders *holders, pid_t waiter, pid_t id)
{
	const struct known_thread *self = find_waiter(holders, waiter);

	return self && self->shares_pids ? id : 0;
}

void holders_forget(struct holders *holders, pid_t tid)
{
	AUTO_FREE struct known_thread *thread = map_remove(&holders->by_tid, (uint64_t)tid);
	uint64_t key = thread ? own_key(thread->process, thread->own_id) : 0;

	if (thread && map_get(&holders->by_own_id, key) == thread)
		map_remove(&holders->by_own_id, key);
}

void holders_release(struct holders *holders)
{
	map_release(&holders->by_own_id, NULL);
	map_release(&holders->by_tid, free);
}
