#include "run/ring_observer.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "generated/io_uring.h"
#include "proc/descriptors.h"
#include "proc/threads.h"
#include "uring/rings.h"

#include <stdlib.h>

#define REGISTERED_RING_LIMIT 16 /* The kernel's IO_RINGFD_REG_MAX. */
#define USED_RING_LIMIT 16

struct known_ring {
	struct uring ring;
	size_t users;
};

struct ring_observer {
	struct observer observer;
	struct operations operations;
	struct map by_inode;
	bool has_said_so;
};

/* Only a thread that has had to do with a ring has this. */
struct ring_user {
	struct known_ring *used[USED_RING_LIMIT]; /* The latest first. */
	struct known_ring *registered[REGISTERED_RING_LIMIT];
};

static struct ring_observer *rings_of(struct observer *observer)
{
	return CONTAINER_OF(observer, struct ring_observer, observer);
}

static void let_go_of(struct ring_observer *rings, struct known_ring **known)
{
	if (*known && !--(*known)->users)
		free(map_remove(&rings->by_inode, (*known)->ring.inode));
	*known = NULL;
}

static struct ring_user *user_of(const struct ring_observer *rings, struct task *task)
{
	void **slot = &task->slots[rings->observer.slot];

	return *slot ? *slot : (*slot = xcalloc(1, sizeof(struct ring_user)));
}

static void note_use(struct ring_observer *rings, struct ring_user *user, struct known_ring *known)
{
	size_t place = 0;

	while (place < USED_RING_LIMIT - 1 && user->used[place] != known)
		place++;
	known->users++;
	let_go_of(rings, &user->used[place]);
	memmove(user->used + 1, user->used, place * sizeof(struct known_ring *));
	user->used[0] = known;
}

static struct known_ring *ring_at(struct ring_observer *rings, struct task *task, int fd)
{
	struct statx file;

	if (!proc_fd_status(task->tid, fd, &file))
		return NULL;

	struct known_ring *known = map_get(&rings->by_inode, file.stx_ino);
	if (!known) {
		known = xcalloc(1, sizeof *known);
		known->ring = (struct uring){.inode = file.stx_ino, .predates_attach = true};
		map_put(&rings->by_inode, file.stx_ino, known);
	}
	note_use(rings, user_of(rings, task), known);
	return known;
}

static void take_setup(struct ring_observer *rings, struct task *task, const struct event *now)
{
	uint64_t flags = source_read_word(now->source, task->call.args[1] + 8, sizeof(uint32_t));
	struct known_ring *known = flags & K_IORING_SETUP_REGISTERED_FD_ONLY
					   ? NULL
					   : ring_at(rings, task, (int)task->call.result);

	if (known) {
		known->ring = (struct uring){.inode = known->ring.inode};
		uring_begin(&known->ring, now->source, task->call.args[1]);
	}
}

static void take_registration(struct ring_observer *rings, struct task *task,
			      const struct event *now)
{
	struct io_uring_rsrc_update update;

	for (int64_t i = 0;
	     i < task->call.result &&
	     source_read_all(now->source, task->call.args[2] + (uint64_t)i * sizeof update, &update,
			     sizeof update);
	     i++) {
		struct known_ring **slot =
			&user_of(rings, task)->registered[update.offset % REGISTERED_RING_LIMIT];

		let_go_of(rings, slot);
		if ((*slot = ring_at(rings, task, (int)update.data)))
			(*slot)->users++;
	}
}

static void take_enter(struct ring_observer *rings, struct task *task, const struct event *now,
		       const uint64_t *args)
{
	bool is_registered = args[3] & K_IORING_ENTER_REGISTERED_RING;
	struct known_ring *known =
		is_registered ? user_of(rings, task)->registered[args[0] % REGISTERED_RING_LIMIT]
			      : ring_at(rings, task, (int)args[0]);

	if (known && uring_locate(&known->ring, now, is_registered ? -1 : (int)args[0])) {
		uring_look(&known->ring, &rings->operations, now, (uint32_t)args[1]);
	} else if ((uint32_t)args[1] && (known || is_registered)) {
		if (!known && !rings->has_said_so)
			say("operations of an io_uring in %d are missed: it has no descriptor that "
			    "is known; "
			    "--no-stop or --fast would show them",
			    task->tid);
		rings->has_said_so |= !known;
		operations_miss(&rings->operations, *now, (uint32_t)args[1]);
	}
}

static void look_at_used(struct ring_observer *rings, const struct task *task,
			 const struct event *now)
{
	const struct ring_user *user = task->slots[rings->observer.slot];

	for (size_t i = 0; user && i < USED_RING_LIMIT && user->used[i]; i++) {
		struct uring *ring = &user->used[i]->ring;
		bool is_polled = ring->params.flags & IORING_SETUP_SQPOLL;

		if (is_polled ? uring_locate(ring, now, -1)
			      : ring->queues && rings->operations.count)
			uring_look(ring, &rings->operations, now, 0);
	}
}

static void take_unmapping(const struct ring_user *user, const uint64_t *args)
{
	for (size_t i = 0; i < USED_RING_LIMIT && user->used[i]; i++) {
		if (user->used[i]->ring.queues - args[0] < args[1])
			user->used[i]->ring = (struct uring){.inode = user->used[i]->ring.inode,
							     .predates_attach = true};
	}
}

static bool is_ring_call(const struct syscall *syscall)
{
	return syscall && strncmp(syscall->name, "io_uring_", strlen("io_uring_")) == 0;
}

/* Submissions come before the line of their io_uring_enter. */
static bool on_stop(struct observer *observer, struct task *task, struct stop *stop)
{
	bool is_entry = stop_is_entry(stop) && task->state != TASK_IN_CALL;

	if (task->role != ROLE_SHOWN || task->plan == PLAN_DETACH || !is_entry)
		return false;

	const struct syscall *syscall = syscall_by_number(stop->abi, stop->entry.number);
	bool enters = is_ring_call(syscall) && syscall_has(syscall, CALL_WAITS);
	if (!enters && !task->slots[observer->slot])
		return false;

	struct event now = task_event(observer->tasks, task, stop, EVENT_CALL_ENTRY);
	look_at_used(rings_of(observer), task, &now);
	if (enters)
		take_enter(rings_of(observer), task, &now, stop->entry.args);
	else if (syscall_has(syscall, CALL_UNMAPS))
		take_unmapping(task->slots[observer->slot], stop->entry.args);
	return false;
}

static void on_resume(struct observer *observer, struct task *task, const struct stop *stop)
{
	const struct call *call = &task->call;

	if (!stop || task->role != ROLE_SHOWN || task->plan == PLAN_DETACH)
		return;
	if (stop_is_entry(stop) && is_ring_call(call->syscall))
		task_set_state(observer->tasks, task, TASK_IN_CALL);
	if (stop->kind != STOP_CALL_EXIT || call->state != CALL_RETURNED ||
	    !(is_ring_call(call->syscall) || task->slots[observer->slot]))
		return;

	struct event now = task_event(observer->tasks, task, stop, EVENT_CALL_EXIT);
	if (!call->error && call_is(call, "io_uring_setup"))
		take_setup(rings_of(observer), task, &now);
	else if (call_is(call, "io_uring_register") &&
		 ((uint32_t)call->args[1] & INT32_MAX) == K_IORING_REGISTER_RING_FDS)
		take_registration(rings_of(observer), task, &now);
	else
		look_at_used(rings_of(observer), task, &now);
}

static void forget_task(struct observer *observer, struct task *task, pid_t tid)
{
	struct ring_user *user = task->slots[observer->slot];

	if (!user)
		return;
	operations_forget(&rings_of(observer)->operations, tid);
	for (size_t i = 0; i < USED_RING_LIMIT; i++)
		let_go_of(rings_of(observer), &user->used[i]);
	for (size_t i = 0; i < REGISTERED_RING_LIMIT; i++)
		let_go_of(rings_of(observer), &user->registered[i]);
	free(user);
	task->slots[observer->slot] = NULL;
}

static void on_end(struct observer *observer, struct task *task, UNUSED bool is_gone)
{
	forget_task(observer, task, task->tid);
}

struct ring_observer *ring_observer_new(struct tasks *tasks)
{
	struct ring_observer *rings = xcalloc(1, sizeof *rings);

	rings->observer = (struct observer){
		.stop = on_stop, .resume = on_resume, .exec = forget_task, .end = on_end};
	rings->operations = (struct operations){.publisher = tasks->publisher,
						.selection = tasks->options->selection};
	tasks_add_observer(tasks, &rings->observer);
	return rings;
}

void ring_observer_free(struct ring_observer *rings)
{
	operations_release(&rings->operations);
	map_release(&rings->by_inode, free);
	free(rings);
}

void ring_observer_add_calls(struct syscall_set *calls)
{
	/* The last look at a ring must come before its memory goes. */
	syscall_set_add_having(calls, CALL_EXITS);
	syscall_set_add_having(calls, CALL_UNMAPS);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < FIRST_INNER_ROW; number++)
			calls->members[abi][number] |= is_ring_call(syscall_by_number(abi, number));
	}
}
