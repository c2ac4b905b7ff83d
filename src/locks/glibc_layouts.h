/*
 * glibc's objects, told by how they lie around a futex word. Layouts change between versions, even
 * within one release of a distribution, so each function checks what it relies on, and leaves
 * FOUND alone unless it returns true.
 */
#pragma once

#include "locks/evidence.h"

/* These rest on pointers that cannot be there by chance, whatever code waits. */
bool glibc_is_join(const struct evidence *evidence, struct sighting *found);
bool glibc_is_condvar(const struct evidence *evidence, struct sighting *found);
bool glibc_is_arena(const struct evidence *evidence, struct sighting *found);
bool glibc_is_stream(const struct evidence *evidence, struct sighting *found);

/* These rest on small numbers, so they only tell glibc's own waits apart. */
bool glibc_is_mutex(const struct evidence *evidence, struct sighting *found);
bool glibc_is_rwlock(const struct evidence *evidence, struct sighting *found);
bool glibc_is_semaphore(const struct evidence *evidence, struct sighting *found);
bool glibc_is_barrier(const struct evidence *evidence, struct sighting *found);

/* The tid of the pthread_t THREAD, or 0 if it is none. */
pid_t glibc_thread_id(const struct evidence *evidence, remote_ptr thread);

/* Adds "stdin", "stdout" or "stderr" if the FILE at STREAM is one of those. */
void glibc_add_stream_name(const struct evidence *evidence, remote_ptr stream, struct buffer *name);
