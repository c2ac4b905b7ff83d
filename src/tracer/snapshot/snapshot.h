/* All the threads of some processes at one moment. */
#pragma once

#include "locks/locks.h"
#include "tracer/snapshot/frozen_source.h"

struct snapshot_thread {
	pid_t tid;
	char name[16];
	char state; /* See FACT_THREAD_STATE. */
	bool has_registers;
	struct unwind_registers registers;
	bool in_call;
	struct call call;
	bool waits_on_futex;
	struct futex_wait wait;
	bool wait_is_over;           /* Its futex word has changed, so it is about to go on. */
	struct lock_wait first_look; /* Without its texts. */
};

struct snapshot_process {
	pid_t pid;
	struct frozen_source frozen;
	struct snapshot_thread *threads; /* At least one. */
	size_t thread_count, thread_capacity;
};

struct snapshot {
	struct snapshot_process *processes;
	size_t process_count;
	uint64_t monotonic_ns, realtime_ns;
};

/* Holds the processes only to copy from them. False if some could not be had, which it says. */
bool snapshot_take(struct snapshot *snapshot, const pid_t *pids, size_t pid_count);
void snapshot_release(struct snapshot *snapshot);
