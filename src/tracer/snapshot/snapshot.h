/*
 * Some processes, with what each thread is doing and waits for.
 *
 * The threads are copied one after another, so that none is held for long. What makes it one moment
 * is a second look: a wait counts only if its thread has slept on all through that.
 */
#pragma once

#include "locks/locks.h"
#include "tracer/options.h"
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
	/* Only if part of it is in the heap, which is not copied. */
	const struct frame **frames;
	struct stack stack;

	/* From the second look. */
	int64_t sleep_count;
	bool has_moved;
	struct lock_wait lock; /* Without its texts. */
	struct resources resources;
};

struct snapshot_process {
	pid_t pid;
	pid_t named; /* The id by which the user asked for it, or 0. */
	bool may_stop;
	bool has_runtime;
	struct buffer command_line;
	struct frozen_source frozen;
	struct snapshot_thread *threads; /* None if it has ended. */
	size_t thread_count, thread_capacity;
	struct thread_registers *registers;
	size_t register_count;
};

struct snapshot {
	struct snapshot_process **processes;
	size_t process_count, process_capacity;
	struct map by_pid;
	struct resources left_out; /* Descendants. */
	struct unwinder *unwinder;
	struct locks *locks;
	uint64_t monotonic_ns, realtime_ns;
	bool failed; /* Some process that was named could not be had, and that has been said. */
};

/* choice.c: those of OPTIONS, and whatever they wait for. */
void snapshot_choose(struct snapshot *snapshot, const struct tracer_options *options);
/* copy.c */
void snapshot_copy(struct snapshot *snapshot, struct snapshot_process *process);
void snapshot_forget_threads(struct snapshot_process *process);
/* second_look.c */
void snapshot_look_again(struct snapshot *snapshot);
/* After that. False if the thread waits for no lock. */
bool snapshot_find_lock(const struct snapshot *snapshot, struct snapshot_process *process,
			const struct snapshot_thread *thread, struct lock_wait *lock);
