/* For a thread that was not stopped, and of whose registers /proc gives only a few. */
#ifndef UTRACE_UNWIND_LOST_FRAME_POINTER_H
#define UTRACE_UNWIND_LOST_FRAME_POINTER_H

#include "unwind/unwinder.h"

/* Fills the frame pointer in if the walk needs it, and the stack leaves no doubt about it. */
void recover_frame_pointer(struct unwinder *unwinder, pid_t tid, struct source *memory,
			   struct unwind_registers *registers);

#endif
