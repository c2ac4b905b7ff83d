/* For whoever keeps something about each thread in a map, by tid. */
#ifndef UTRACE_EVENT_THREAD_TABLE_H
#define UTRACE_EVENT_THREAD_TABLE_H

#include "base/map.h"
#include "event/event.h"

/* After each event: drops a thread that is gone, and moves one that has taken its leader's tid. */
static inline void thread_table_settle(struct map *threads, const struct event *event,
				       void (*free_thread)(void *))
{
	if (event->kind != EVENT_EXITED && event->kind != EVENT_KILLED &&
	    event->kind != EVENT_DETACHED && event->kind != EVENT_SUPERSEDED)
		return;
	free_thread(map_remove(threads, (uint64_t)event->tid));
	if (event->kind == EVENT_SUPERSEDED)
		map_put(threads, (uint64_t)event->tid,
			map_remove(threads, (uint64_t)event->former_tid));
}

#endif
