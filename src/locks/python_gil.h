/* CPython's interpreter lock: a flag, with two mutexes and two condvars behind it. */
#pragma once

#include "locks/evidence.h"

/*
 * Whether the mutex or condvar in FOUND is one of those. If so, FOUND becomes the GIL, at its first
 * condvar. *THREAD_INDEX remembers where a thread state has its pthread_t.
 */
bool python_is_gil(const struct evidence *evidence, struct sighting *found, size_t *thread_index);
