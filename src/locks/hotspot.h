/* The Java monitor that a thread waits to enter. The futex is the thread's own, and tells nothing.
 */
#pragma once

#include "base/map.h"
#include "locks/evidence.h"
#include "locks/variables.h"

/* All zero to begin with. */
struct hotspot {
	struct map fields; /* By the address of a library's path in its frames. */
};

struct java_waiter {
	const struct waiter_view *view;
	struct variables *variables;
	const struct frame *frame; /* One in the JVM's library. */
	remote_ptr code;           /* Where that is. */
	pid_t own_id;              /* The tid as the process sees it. */
	remote_ptr *thread;        /* Remembers its JavaThread. 0 to begin with. */
};

/* If it waits for one, sets FOUND, and adds to NAME the class of the object if that is known. */
bool hotspot_find_monitor(struct hotspot *hotspot, const struct evidence *evidence,
			  const struct java_waiter *waiter, struct sighting *found,
			  struct buffer *name);

void hotspot_release(struct hotspot *hotspot);
