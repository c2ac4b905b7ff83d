/* The filter that stops a program only on the selected calls, and on those that filter.h needs. */
#pragma once

#include "base/buffer.h"
#include "filter/syscall_set.h"

#include "tracer/remote_call.h"
#include <sys/types.h>

/* Tells our SECCOMP_RET_TRACE from one in a filter of the program's own. */
#define SECCOMP_OUR_DATA 0x7574

enum seccomp_target {
	SECCOMP_TO_TRACER,
	SECCOMP_TO_LISTENER,
};

/* Fills PROGRAM with struct sock_filter. False if libseccomp or the kernel cannot. */
bool seccomp_build(const struct syscall_set *calls, enum seccomp_target target,
		   struct buffer *program);

/* Puts the calling thread under PROGRAM, if the kernel lets it. */
void seccomp_enter(const struct buffer *program);
/* The same for a stopped task, with more FLAGS. Returns the result of its seccomp call. */
int64_t seccomp_enter_remotely(struct remote_caller *caller, const struct buffer *program,
			       unsigned flags);

/* At a seccomp stop: gives the call the result that it has when there is no tracer. */
void seccomp_fail_untraced(pid_t tid);
