/* Frames are the same wherever their file is loaded, so a stack does not have their addresses. */
#pragma once

#include "locks/variables.h"

/* The instruction that is under way in FRAME, which UNWINDER has found for WAITER. Or 0. */
remote_ptr frame_code(struct unwinder *unwinder, const struct waiter_view *waiter,
		      const struct frame *frame);
