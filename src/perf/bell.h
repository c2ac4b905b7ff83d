/*
 * Interrupts a wait when a ring needs reading. wait4 cannot wait for an fd as well, and before
 * Linux 6.10 a ring sends no signal of its own, so a thread that does nothing else polls them.
 */
#ifndef UTRACE_PERF_BELL_H
#define UTRACE_PERF_BELL_H

#include <stdbool.h>

struct perf_bell;

/* The bell signals the calling thread. NULL if descriptors or threads have run out. */
struct perf_bell *perf_bell_new(void);
void perf_bell_free(struct perf_bell *bell);

/* The event is watched until its ring is closed, even if FD is closed sooner. */
bool perf_bell_watch(struct perf_bell *bell, int fd);
/* Whether it has rung since the last call. It goes on ringing until it is answered. */
bool perf_bell_answer(struct perf_bell *bell);

#endif
