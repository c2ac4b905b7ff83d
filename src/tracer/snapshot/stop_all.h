/* Stopping all the threads of some processes at once, for a moment, and unnoticed. */
#pragma once

#include "base/map.h"
#include "proc/syscall.h"

enum grip {
	GRIP_NONE, /* It cannot be stopped, or not without harm: there is only what /proc shows. */
	GRIP_SEIZED,  /* Its stop is still to come. */
	GRIP_STOPPED, /* Its registers and stack can be read. */
	GRIP_GONE,
};

struct held_thread {
	pid_t tid;
	pid_t process;
	enum grip grip;
	int refusal; /* Why it could not be seized, or 0. */
	bool is_alive;
	struct proc_syscall in_proc;
	int signal;         /* What it stopped for, or 0. */
	bool in_group_stop; /* Otherwise the signal is still to be delivered. */
};

/* All zero to begin with. */
struct stopped_set {
	struct held_thread **threads; /* In the order in which they were found. */
	size_t count, capacity;
	struct map by_tid;
	bool failed; /* Some process or thread could not be had, and that has been said. */
};

/* PIDS may name any of their threads. Calls WHILE_HELD on a thread of its own, the tracer. */
void stop_all_threads(struct stopped_set *set, const pid_t *pids, size_t pid_count,
		      void (*while_held)(struct stopped_set *set));
void stopped_set_free(struct stopped_set *set);
