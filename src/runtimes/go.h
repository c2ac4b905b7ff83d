/* Go 1.18 to 1.26: its switches between stacks, and its goroutines. */
#pragma once

#include "runtimes/look.h"

struct go_position {
	remote_ptr ip, sp;
	remote_ptr goroutine;
};

/* Where the goroutine that CURRENT works for left its own stack. All zero for none. */
bool go_find_user_goroutine(const struct look *look, remote_ptr current,
			    struct go_position *position);
/* The stack pointer that asmcgocall had before it moved to SP, and the goroutine that it was in. */
bool go_undo_cgo_switch(const struct look *look, remote_ptr sp, struct go_position *position);
/* The sp that cgocallback had on the thread's stack. INNER is that of the last one met, or 0. */
remote_ptr go_find_callback(const struct look *look, remote_ptr current, remote_ptr inner);

/* The link register of a goroutine whose stack is growing. */
remote_ptr go_saved_link(const struct look *look, remote_ptr goroutine);

void go_list_goroutines(const struct look *look, const struct library *library,
			struct task_visitor *visitor);
