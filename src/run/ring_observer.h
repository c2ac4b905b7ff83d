/* --io-uring under ptrace: looks at a thread's rings whenever it stops at a call. */
#pragma once

#include "tracer/tasks.h"

struct ring_observer *ring_observer_new(struct tasks *tasks);
void ring_observer_free(struct ring_observer *rings);
/* Those that must stop for its sake. */
void ring_observer_add_calls(struct syscall_set *calls);
