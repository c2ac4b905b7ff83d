/* CPython 3.10 to 3.14. */
#pragma once

#include "runtimes/look.h"

struct python;

/* NULL for a version that is not known. Free it with python_free. */
struct python *python_open(const struct look *look, const struct library *library);
void python_free(struct python *python);

/* A thread is known by its native stack, which holds the interpreter's marks. */
struct stack_range {
	remote_ptr low, high;
};

/* Adds that thread's frames, innermost first, each a struct language_frame. */
void python_list_frames(struct python *python, const struct look *look, struct stack_range stack,
			struct buffer *frames);
/* The name that the threading module has for it. */
bool python_thread_name(struct python *python, const struct look *look, struct stack_range stack,
			struct buffer *name);
/* The tasks of asyncio, if that thread runs a loop. Returns whether those of all loops were listed.
 */
bool python_list_tasks(struct python *python, const struct look *look, struct stack_range stack,
		       struct task_visitor *visitor);

/*
 * The Lock or RLock for which that thread waits on PRIMITIVE, a semaphore or a condvar. NAME gets
 * the variable that holds it, or else its type.
 */
bool python_find_lock(struct python *python, const struct look *look, struct stack_range stack,
		      remote_ptr primitive, struct language_lock *lock, struct buffer *name);
