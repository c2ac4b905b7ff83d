/*
 * The threads and processes of the BPF engine, as they were at the record that is being read.
 *
 * The real ones have run on, or ended. So a process keeps its own list of the code that it has
 * mapped.
 */
#pragma once

#include "base/map.h"
#include "bpf/chunks.h"
#include "bpf/waits.h"
#include "event/event.h"
#include "perf/mapping_history.h"
#include "symbols/maps/address_space.h"

struct bpf_process {
	pid_t pid;
	size_t thread_count;
	/* With stacks. */
	struct mapping_history history;
	struct region_oracle oracle;
	struct address_space *space;
	bool is_interpreted;
	struct map known_locks; /* See lock_waits.c. */
	/* Without ptrace: its leader has ended, and is reported after the last thread. */
	struct bpf_thread *ended_leader;
};

struct bpf_thread {
	pid_t tid;
	enum abi abi;
	struct bpf_process *process;
	char name[TASK_NAME_SIZE + 1]; /* Empty until a record has told it. */
	bool is_in_other_pid_namespace;
	bool is_in_our_network; /* At its last entry. */
	bool has_records;
	uint64_t last_cpu_ns; /* At its end. */

	struct call call;
	uint64_t call_started_ns;
	bool call_shown;
	bool call_is_adopted;
	const struct syscall *interrupted; /* By the attach, if ptrace has seen that. */
	bool was_attached_in_call;

	struct buffer pieces;
	uint16_t serial_of_pieces;
	struct buffer held_entry; /* It waits to see where its call blocks. */
	struct call_waits waits;
	struct watched_wait *lock;

	uint64_t brake_signals;       /* Sent, and still to stop it. Bit 0 is signal 1. */
	struct buffer queued_signals; /* Each a struct ring_signal that waits for the call's end. */
	uint64_t unqueued_signals;
};

struct thread_table {
	struct map by_tid, by_pid;
	struct unwinder *unwinder; /* NULL without stacks. */
	bool has_all_siblings;     /* So every change of a mapping is told. */
	bool can_wait;             /* With --fast. */
	struct loaded *loaded;
	struct bpf_thread *latest;
};

static inline struct bpf_thread *threads_find(struct thread_table *table, pid_t tid)
{
	if (!table->latest || table->latest->tid != tid)
		table->latest = map_get(&table->by_tid, (uint64_t)tid);
	return table->latest;
}

/* A new process has the mappings of PARENT, or if that is NULL, those that /proc shows now. */
struct bpf_thread *threads_add(struct thread_table *table, pid_t tid, pid_t pid,
			       const struct bpf_thread *parent);
void threads_remove(struct thread_table *table, struct bpf_thread *thread);
/* Its execve has given it the leader's tid, which is free. */
void threads_renumber(struct thread_table *table, struct bpf_thread *thread, pid_t tid);
/* For a RING_MAPPINGS record. */
void threads_note_mappings(struct thread_table *table, struct bpf_thread *thread,
			   const struct ring_head *record, const struct chunks *chunks);
