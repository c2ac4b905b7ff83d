/* Waits that time out at once, each after a line that says what it should be called. */
#ifndef EXPECT_H
#define EXPECT_H

#include <linux/futex.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
#define INLINED static inline __attribute__((always_inline))

/* Keeps a pointer live up to here. */
#define KEEP(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static const struct timespec long_ago = {1, 0};

/* The test reads this call from the trace. */
APART static void expect(const char *name)
{
	syscall(SYS_faccessat, -1, name, F_OK);
}

APART static void wait_for_mutex(pthread_mutex_t *wanted)
{
	if (pthread_mutex_lock(wanted) || !pthread_mutex_timedlock(wanted, &long_ago))
		abort();
	pthread_mutex_unlock(wanted);
}

/* Untyped, so that it lends the lock no name. */
APART static void wait_for_word(void *word)
{
	syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 12345, NULL);
	KEEP(word);
}

/* A macro, so that the frame of the wait is the user's. */
#define CHECK(mutex, name) (expect(name), wait_for_mutex(mutex))
#define CHECK_WORD(word, name) (expect(name), wait_for_word(word))

#endif
