/* Finds the lock of each call that waits for one, while its thread is stopped at the entry. */
#ifndef UTRACE_TRACER_LOCK_WATCH_H
#define UTRACE_TRACER_LOCK_WATCH_H

#include "event/event.h"

struct lock_watch;

/* HIDDEN_KINDS will not be shown, and so need no names. */
struct lock_watch *lock_watch_new(bool debuginfod, unsigned hidden_kinds);

/* NULL if the call is no such wait. Valid until the thread's next call. */
const struct lock_wait *lock_watch_entry(struct lock_watch *watch, const struct event *entry);

/* In these two, WATCH may be NULL. */
void lock_watch_forget(struct lock_watch *watch, pid_t tid);
void lock_watch_free(struct lock_watch *watch);

#endif
