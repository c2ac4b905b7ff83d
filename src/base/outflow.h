/*
 * Writing to a reader that may stall.
 *
 * A write waits for its reader, and the traced program waits with it, so nothing is lost. But when
 * it is time to let the program go, what a reader cannot take is put aside, to be written after.
 */
#ifndef UTRACE_BASE_OUTFLOW_H
#define UTRACE_BASE_OUTFLOW_H

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns 0, or a negative errno value with *UNWRITTEN narrowed to what is left. */
int outflow_write(int fd, struct bytes *unwritten);

/* No write waits from now on. For signal handlers too. */
void outflow_hurry(void);
/* The same, for a write that a signal interrupts after that moment of CLOCK_MONOTONIC. */
void outflow_hurry_at(uint64_t moment_ns);

/* Writes what the readers take now. Returns true once nothing is left; writes then wait again. */
bool outflow_catch_up(void);
/* Waits until a reader takes more, or a signal comes. */
void outflow_await(void);

#endif
