/* The call that a thread is in, where no entry stop has told of it. */
#pragma once

#include "arch/registers.h"
#include "event/event.h"
#include "proc/syscall.h"

/* i386's socketcall and ipc are shown, selected and counted as the calls that they carry. */
void call_unwrap_inner(pid_t tid, struct call *call);

/* These are false outside a known call. The first also gives the result so far. */
bool call_of_stopped(pid_t tid, const struct registers *registers, struct call *call);
bool call_of_sleeper(pid_t tid, const struct proc_syscall *in_proc, struct call *call);
