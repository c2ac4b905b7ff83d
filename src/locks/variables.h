/* Names the lock that holds a futex word: the only header of variables/ that others include. */
#pragma once

#include "symbols/elf/source_table.h"
#include "unwind/unwinder.h"

struct thread_registers {
	pid_t tid;
	struct unwind_registers registers;
};

struct time_limit {
	uint64_t deadline_ns; /* Of CLOCK_MONOTONIC. */
	bool was_missed;      /* With more time, the answer might have been better. */
};

/* The thread that waits, and how to see its process. */
struct waiter_view {
	pid_t tid;
	struct source *memory;
	const struct unwind_registers *registers; /* NULL leaves its frames out. */
	/* Threads whose stacks MEMORY shows as of these registers. With none, /proc is asked. */
	const struct thread_registers *threads;
	size_t thread_count;
	pid_t holder; /* Of the lock, if that is known to be a thread of the same process. */
	/* If the program is held until the answer comes: when that must be. Else NULL. */
	struct time_limit *limit;
};

enum variable_origin {
	VARIABLE_GLOBAL,      /* g_cache.shard[2].lock */
	VARIABLE_ON_STACK,    /* pool.lock, a local of `function` in `thread` */
	VARIABLE_FROM_GLOBAL, /* the_pool->queue_lock */
	VARIABLE_FROM_LOCAL,  /* pool->lock, by a pointer of `function` in waiter or holder */
	VARIABLE_SYMBOL,      /* g_cache+0x50 */
	VARIABLE_MAPPING,     /* [heap], [stack of 123], libfoo.so+0x4040, [anon], [unmapped] */
};

/* The texts are the program's, not escaped, and valid until the next call. */
struct variable {
	enum variable_origin origin;
	const char *name;
	const char *function; /* That declares the name's first part; NULL at file scope. */
	pid_t thread;         /* Whose stack holds the lock, or 0. */
	/* Without DWARF, these are NULL and the address of the word. */
	const char *type; /* Such as pthread_mutex_t, std::mutex, std::sync::Mutex or int. */
	remote_ptr object;
};

struct data_symbol {
	const char *name; /* Demangled. Lasts as long as the unwinder. */
	remote_ptr address;
	uint64_t size;
};

struct variables;

/* UNWINDER must outlive the result, and be told of ended threads and of execve. Any detail will do.
 */
struct variables *variables_new(struct unwinder *unwinder);
void variables_free(struct variables *variables);

/* Always gives a name. Leaves the last result of unwinder_capture valid. */
struct variable variables_name_lock(struct variables *variables, const struct waiter_view *waiter,
				    remote_ptr word);

/* Reads what is known of the program's own variables, ahead of any wait. */
void variables_prepare(struct variables *variables, const struct waiter_view *waiter);

/* The functions that are inlined at CODE, innermost first, as frames. Returns how many. */
size_t variables_inlined_at(struct variables *variables, const struct waiter_view *waiter,
			    remote_ptr code, const struct frame *frames[INLINE_DEPTH_LIMIT]);
