/* Names of errors and signals. Look-ups by number give NULL, and by name -1, for the unknown. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ERRNO_MAX 4095
#define SIGNAL_MAX 64

/* The kernel's own codes for an interrupted call. A tracer sees them; the program never does. */
enum restart_errno {
	ERRNO_RESTARTSYS = 512,
	ERRNO_RESTARTNOINTR = 513,
	ERRNO_RESTARTNOHAND = 514,
	ERRNO_RESTART_RESTARTBLOCK = 516,
};

static inline bool errno_means_restart(int error)
{
	return error == ERRNO_RESTARTSYS || error == ERRNO_RESTARTNOINTR ||
	       error == ERRNO_RESTARTNOHAND || error == ERRNO_RESTART_RESTARTBLOCK;
}

const char *errno_name(uint64_t error);
const char *errno_message(uint64_t error);
/* Ignores case. */
int errno_by_name(const char *name);

/* "SIGINT", "SIGRTMIN", "SIGRT_1". */
const char *signal_name(uint64_t signal);
/* Ignores case; "SIG" is optional. */
int signal_by_name(const char *name);
