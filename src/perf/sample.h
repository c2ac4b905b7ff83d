/* The bodies of the records that tell of a sample, a mapping and a new task. */
#pragma once

#include "perf/ring.h"

struct perf_sample {
	uint64_t address;
	bool is_32_bit;
	const uint64_t *registers; /* One for each bit of the event's sample_regs_user. */
	struct bytes stack;        /* From the stack pointer up, as far as the kernel could copy. */
};

/*
 * For an event with PERF_SAMPLE_REGS_USER, and perhaps _ADDR and _STACK_USER. SAMPLE points into
 * BODY. False if it has no registers.
 */
bool perf_sample_parse(const struct perf_event_attr *attr, struct bytes body,
		       struct perf_sample *sample);

/* PERF_RECORD_MMAP2 */
struct perf_mapping {
	uint32_t pid, tid;
	uint64_t start, length, offset;
	uint32_t device_major, device_minor;
	uint64_t inode, inode_generation;
	uint32_t protection, flags;
	char name[];
};

/* PERF_RECORD_FORK */
struct perf_birth {
	uint32_t pid, parent_pid, tid, parent_tid;
};
