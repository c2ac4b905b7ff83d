/*
 * Letting the first process of a pid namespace die of a fault.
 *
 * The kernel spares such a process every signal that it has no handler for. It makes an exception
 * for a fault, but not if the process is traced: it would then fault for ever. So the thread is
 * detached just before the instruction, and faults once more on its own.
 */
#pragma once

#include "tracer/stop.h"

/* At a STOP_SIGNAL. If this is true, the task must be detached, and counts as killed. */
bool init_fault_prepare(const struct stop *stop);
