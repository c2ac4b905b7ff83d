/* The capabilities of the calling thread. */
#ifndef UTRACE_BASE_CAPABILITIES_H
#define UTRACE_BASE_CAPABILITIES_H

#include <linux/capability.h>
#include <stdbool.h>

bool capability_is_effective(unsigned capability);

/* Empties the effective, permitted and inheritable sets, and with them the ambient one. */
bool capabilities_drop(void);

#endif
