/* Finds the lock of each call that waits for one, within a time that the program can afford. */
#pragma once

#include "event/event.h"
#include "locks/locks.h"

/* One thread's latest wait. */
struct watched_wait {
	struct futex_wait wait;
	struct unwind_registers registers;
	bool lacked_time;
	struct lock_wait lock; /* It owns the name. */
	pid_t absent_holder;   /* See struct lock_finding. */
};

struct lock_watch;

/* Locks of the HIDDEN_KINDS are not named. */
struct lock_watch *lock_watch_new(unsigned hidden_kinds, bool debuginfod);
void lock_watch_free(struct lock_watch *watch);

/* Reads ahead, before the program starts or is attached to, when that holds nobody up. */
void lock_watch_prepare(struct lock_watch *watch, pid_t tid);
/* False if the call is no such wait. *WATCHED is the thread's, and is made if it is NULL. */
bool lock_watch_enter(struct lock_watch *watch, struct watched_wait **watched,
		      const struct event *entry, const struct unwind_registers *registers);
/* Brings the lock up to date: a name that lacked time, and the holder if the wait goes on. */
void lock_watch_leave(struct lock_watch *watch, struct watched_wait *watched,
		      const struct event *exit);
/* Thread TID has ended, been detached or called execve. */
void lock_watch_forget(struct lock_watch *watch, pid_t tid);

void watched_wait_keep(struct watched_wait *watched, struct lock_wait lock);
/* WATCHED may be NULL. */
void watched_wait_free(struct watched_wait *watched);
