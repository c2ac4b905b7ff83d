/* The source for a stopped thread. What it has read is kept until it is aimed again. */
#pragma once

#include "event/block_cache.h"
#include "tracer/stop.h"
#include "unwind/unwinder.h"

struct live_source {
	struct source source;
	pid_t tid;
	struct source uncached;
	struct block_cache cache;
	struct buffer fact;
	enum fact_kind fact_kind;
	uint64_t fact_key;
	const char *supplied_name;
	const uint64_t *supplied_cpu_ns; /* Of a thread that is gone; 0 if it is not known. */
	bool fact_is_current, fact_is_known;
	struct unwinder *unwinder;
	struct source for_unwinder;
	const struct stop *entry; /* If it is stopped at the entry of a call. */
	unsigned tries_to_skip;
	/* The blocks that the last stack took. */
	pid_t likely_tid;
	remote_ptr likely_blocks[CACHED_BLOCK_COUNT];
	size_t likely_count;
	const struct stack *stack;
	const struct unwind_registers *stack_start; /* NULL for the thread's registers. */
};

/* STACKS is NULL if none will be asked for. */
void live_source_init(struct live_source *live, const struct unwind_options *stacks);
void live_source_release(struct live_source *live);

static inline void live_source_aim(struct live_source *live, pid_t tid)
{
	live->tid = tid;
	live->cache.fetched = 0;
	live->fact_is_current = false;
	live->supplied_name = NULL;
	live->supplied_cpu_ns = NULL;
	live->stack = NULL;
	live->stack_start = NULL;
	live->entry = NULL;
}

/* Answers the next question for the name of a thread that is gone. */
void live_source_supply_name(struct live_source *live, const char *name);

/* The thread has ended or runs another program. */
void live_source_forget(struct live_source *live, pid_t tid);
