/*
 * Why a call has failed, as far as a look at the machine can prove it.
 *
 * The step that failed is tried again with the program's own rights, in its own root. A cause is
 * named only if that fails in the same way.
 */
#pragma once

#include "model/effects.h"

/* With HAS_COMMAND, a process that has ended by now is taken to have had our root. */
struct inspector *inspector_new(bool has_command);
