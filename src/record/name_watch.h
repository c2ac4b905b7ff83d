/* Keeps up with threads' names. Looking one up at each call would cost half as much as its stops.
 */
#pragma once

#include "record/thread_name.h"

struct name_watch {
	bool is_blind;  /* Calls that rename a thread may go unseen. */
	uint64_t epoch; /* Counts the events that may have renamed some thread. */
};

struct watched_name {
	struct thread_name name;
	bool is_unwritten;
	bool is_renaming; /* By its running call. */
	uint64_t epoch;
	uint64_t expiry_ns;
};

/* Brings THREAD, which is the event's, up to date. */
void name_watch_update(struct name_watch *watch, struct watched_name *thread,
		       const struct event *event);
