#include "locks/frame_code.h"

#include <stdlib.h>

remote_ptr frame_code(struct unwinder *unwinder, const struct waiter_view *waiter,
		      const struct frame *frame)
{
	struct frame_states states = {0};
	remote_ptr code = 0;

	unwinder_capture_states(unwinder, unwinder_visit(unwinder, waiter->tid, waiter->memory),
				waiter->tid, waiter->registers, waiter->memory, &states);
	for (size_t i = 0; i < states.count && !code; i++) {
		if (states.frames[i].frame == frame)
			code = states.frames[i].code;
	}
	free(states.frames);
	return code;
}
