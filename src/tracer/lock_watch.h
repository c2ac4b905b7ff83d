/* Finds the lock of each call that waits for one, while its thread is stopped at the entry. */
#ifndef UTRACE_TRACER_LOCK_WATCH_H
#define UTRACE_TRACER_LOCK_WATCH_H

#include "event/event.h"

struct lock_watch;

/* HIDDEN_KINDS will not be shown, and so need no names. */
struct lock_watch *lock_watch_new(bool debuginfod, unsigned hidden_kinds);

void lock_watch_prepare(struct lock_watch *watch, pid_t tid, struct source *memory);

/* NULL if the call is no such wait. Valid until the thread's next call. */
const struct lock_wait *lock_watch_entry(struct lock_watch *watch, const struct event *entry);
/* Brings the call's lock up to date: a name that lacked time, and the holder if the wait goes on.
 */
void lock_watch_exit(struct lock_watch *watch, const struct event *exit);

/* In these two, WATCH may be NULL. */
void lock_watch_forget(struct lock_watch *watch, pid_t tid);
void lock_watch_free(struct lock_watch *watch);

#endif
