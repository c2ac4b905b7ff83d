/* What a blocked call waits for beyond its own process, and which processes could end that. */
#pragma once

#include "event/event.h"

/* What has been read of all the processes in sight. Each part is read when it is first needed. */
struct census;

struct census *census_new(void);
void census_free(struct census *census);
/* Its state is HOLDER_PRESENT if its threads can be looked at. */
struct holder census_describe(struct census *census, pid_t pid);

struct waiter {
	pid_t tid, process;
	char state;
	const struct call *call; /* NULL if it is in none. */
	struct source *source;
};

/* Nothing is stopped, opened or changed. Adds nothing for a wait that only time ends. */
void waits_find(struct census *census, const struct waiter *waiter, struct resources *found);
