/* The alarm that ends utrace's blocking waits. It takes SIGRTMAX. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

void alarm_prepare(void);
/* While this is on, it keeps ringing whatever is set. A handler of a signal may call this. */
void alarm_insist(bool wanted);

/* From that moment of CLOCK_MONOTONIC on, blocking calls keep failing with EINTR. 0 disarms. */
void alarm_set(uint64_t deadline_ns);
/*
 * For a syscall that the kernel restarts after any signal. Jumps out of CALL, which must hold no
 * resource, and returns false if it takes longer than LIMIT_NS.
 */
bool alarm_limit_call(void (*call)(void *context), void *context, uint64_t limit_ns);
