/* Stopping the threads of a process, each for a moment, and unnoticed. */
#pragma once

#include "proc/syscall.h"

enum grip {
	GRIP_NONE, /* It cannot be stopped, or not without harm: there is only what /proc shows. */
	GRIP_SEIZED,  /* Its stop is still to come. */
	GRIP_STOPPED, /* Its registers and stack can be read. */
	GRIP_GONE,
};

struct held_thread {
	pid_t tid;
	enum grip grip;
	int refusal; /* Why it could not be seized, or 0. */
	struct proc_syscall in_proc;
	int signal;         /* What it stopped for, or 0. */
	bool in_group_stop; /* Otherwise the signal is still to be delivered. */
};

struct hold_visitor {
	/* Perhaps on another thread of ours, while the caller waits. */
	void (*visit)(struct hold_visitor *visitor, const struct held_thread *thread);
};

/* Visits each thread that has not ended. Without MAY_STOP, all have GRIP_NONE. */
void hold_each_thread(pid_t process, bool may_stop, struct hold_visitor *visitor);
