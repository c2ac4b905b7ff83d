/* What utrace and its BPF programs share besides the ring and the plans. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define RING_SIZE (16U << 20)

/* Fixed before loading, so that the verifier drops what a run does not use. */
struct capture_settings {
	bool brakes; /* --fast: the tasks are ptraced, and can be made to wait. */
	bool follows_forks;
	bool counts; /* Calls are added to the totals, and have no records. */
	bool has_stacks;
	bool has_locks;
	bool tracks_mappings;
	bool has_kernel_frames;
	bool has_schedules;
	bool completion_has_entry; /* The tracepoint gives a pointer to it, and not its fields. */
	bool describes_files;      /* Beyond their paths. */
	/* The selection by outcome, under which an entry waits for its exit. */
	bool defers;
	bool wants_successes;
	uint64_t wanted_errors[64];
	uint64_t min_wall_ns;
	uint64_t page_size;
	uint64_t wanted_signals; /* Bit 0 is signal 1. */
};

enum census_goal {
	CENSUS_ATTACH,
	CENSUS_FLUSH, /* What tasks have held back goes into the ring. */
};

struct capture_status {
	/* Who utrace is. */
	int32_t tracer;
	uint32_t pid_level;
	uint64_t pid_namespace, network_namespace;
	uint64_t root_dentry, root_mount;

	int32_t launcher; /* Its calls do not count before its execve. */
	uint32_t census_goal;
	int32_t target; /* The tid to attach to; with follows_forks, the pid. */
	uint32_t is_over;
	uint32_t reader_sleeps;
	int64_t live_tasks;
	/* Of tasks whose end found no room. */
	uint64_t lost_ends, lost_calls, lost_signals;
	uint64_t lost_operations;
	uint64_t lost_births; /* The kernel had no memory for their state. */
};

/* What a census writes for each task that it has begun to trace. */
struct census_line {
	int32_t tid, pid;
};

struct kernel_timing {
	uint64_t total_ns, min_ns, max_ns;
};

struct kernel_totals {
	uint64_t calls, errors;
	struct kernel_timing cpu, wall;
};

struct symbol_question {
	uint64_t address;
	char answer[256];
};
