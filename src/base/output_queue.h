/*
 * Writing to a reader that may stall.
 *
 * A write waits for its reader, and the traced program waits with it, so nothing is lost. But when
 * it is time to let the program go, or some of its threads must not wait, what a reader cannot take
 * is put aside, to be written after.
 */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <stdint.h>

/* Returns 0, or a negative errno value with *UNWRITTEN narrowed to what is left. */
int output_queue_write(int fd, struct bytes *unwritten);

/* While the writer has others to serve, a write waits only briefly. */
void output_queue_set_impatient(bool impatient);
/* No write waits from now on. For signal handlers too. */
void output_queue_hurry(void);
/* The same, for a write that a signal interrupts after that moment of CLOCK_MONOTONIC. */
void output_queue_hurry_at(uint64_t moment_ns);

bool output_queue_is_behind(void);
/* Writes what the readers take now. */
void output_queue_drain(void);
/* The same. Returns true once nothing is left; writes then wait again. */
bool output_queue_catch_up(void);
/* Waits until a reader takes more, or a signal comes. */
void output_queue_await(void);
