/* The capabilities of the calling thread. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

bool capability_is_effective(unsigned capability);

/* Empties the effective, permitted and inheritable sets, and with them the ambient one. */
bool capabilities_drop(void);
