/* Finds the lock of each call that waits for one, while its thread is stopped at the entry. */
#pragma once

#include "tracer/tasks.h"

struct lock_observer *lock_observer_new(struct tasks *tasks, bool debuginfod);
/* After the tasks. */
void lock_observer_free(struct lock_observer *locks);
