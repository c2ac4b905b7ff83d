/*
 * Interrupts a wait when a ring needs reading. wait4 cannot wait for an fd as well, and before
 * Linux 6.10 a ring sends no signal of its own, so a thread that does nothing else polls them.
 */
#pragma once

#include <stdbool.h>

struct ring_wakeup;

/* The wakeup signals the calling thread. NULL if descriptors or threads have run out. */
struct ring_wakeup *ring_wakeup_new(void);
void ring_wakeup_free(struct ring_wakeup *wakeup);

/* The event is watched until its ring is closed, even if FD is closed sooner. */
bool ring_wakeup_watch(struct ring_wakeup *wakeup, int fd);
/* Whether it has rung since the last call. It goes on ringing until it is answered. */
bool ring_wakeup_answer(struct ring_wakeup *wakeup);
