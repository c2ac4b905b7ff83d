/* Call stacks of stopped threads: the only header of unwind/ that the tracer includes. */
#pragma once

#include "arch/arch.h"
#include "event/stack.h"

#include <sys/types.h>

/* Whether a stack that is over the limit has its middle left out, or is cut. */
enum collapsing {
	COLLAPSE_NEVER,
	COLLAPSE_INTERPRETED, /* Those of native programs stay as strace prints them. */
	COLLAPSE_ALWAYS,
};

struct unwind_options {
	uint32_t frame_limit; /* Inlined frames do not count. */
	enum collapsing collapsing;
	enum stack_detail detail;
	bool trusts_permanent_code; /* Does not check that the program and libc stay mapped. */
	bool debuginfod; /* Fetch missing debug files from the servers in DEBUGINFOD_URLS. */
};

struct unwinder;

struct unwinder *unwinder_new(const struct unwind_options *options);
void unwinder_free(struct unwinder *unwinder);

/*
 * The stack of thread TID, which is stopped and whose memory MEMORY reads. Valid until the next
 * call. Mappings may have changed since the last one, unannounced: most calls are never seen.
 */
const struct stack *unwinder_capture(struct unwinder *unwinder, pid_t tid,
				     const struct unwind_registers *registers,
				     struct source *memory);
/* The same from few registers, and by tables alone. NULL if that does not give the whole stack. */
const struct stack *unwinder_try_capture(struct unwinder *unwinder, pid_t tid,
					 const struct unwind_registers *registers,
					 struct source *memory);

/*
 * For a caller that sees every change of a mapping, which spares each capture its checks: they
 * stay as they are until the next call with another EPOCH. 0 takes that promise back.
 */
void unwinder_set_mapping_epoch(struct unwinder *unwinder, uint64_t epoch);

/* One machine frame, for those who would read its variables. */
struct frame_state {
	const struct frame *frame; /* Not an inlined one. NULL if no code is mapped there. */
	remote_ptr ip;
	remote_ptr code;     /* Inside the instruction that is under way. */
	remote_ptr function; /* Where that starts, or 0 without a symbol. */
	remote_ptr sp;
	remote_ptr cfa; /* The caller's sp before the call, or 0 if unknown. */
	uint64_t known; /* A bit for each register that has been recovered. */
	uint64_t saved; /* And for those of which `value` has the address. */
	uint64_t value[UNWIND_REGISTER_LIMIT];
};

/* All zero to begin with. The owner frees `frames`. */
struct frame_states {
	struct frame_state *frames; /* Innermost first. */
	size_t count, capacity;
	enum abi abi;
	bool is_complete; /* The last frame is the outermost. */
};

/* Where its frames are kept, for those who add others to a stack. */
struct frame_pool *unwinder_frames(struct unwinder *unwinder);

struct address_space;

struct region_oracle;

/* For a process that is known from ORACLE. The caller frees it, before the unwinder. */
struct address_space *unwinder_new_space(struct unwinder *unwinder, struct region_oracle *oracle);
/*
 * As unwinder_capture, in such a space, where MEMORY has a copy of the stack from the sp up. With
 * HAS_HEAP it also has the rest of the process, as it was then.
 */
const struct stack *unwinder_capture_copy(struct unwinder *unwinder, struct address_space *space,
					  pid_t tid, const struct unwind_registers *registers,
					  struct source *memory, bool has_heap);

struct look;
struct found_task;

/* The stack of a goroutine or the like, which is not running. NULL if it is not known. */
const struct stack *unwinder_capture_task(struct unwinder *unwinder, const struct look *look,
					  const struct found_task *task);

/* The address space of thread TID, with a visit begun. */
struct address_space *unwinder_visit(struct unwinder *unwinder, pid_t tid, struct source *memory);

/*
 * Walks the stack of any thread of SPACE, which is being visited, and keeps the registers. The last
 * result of unwinder_capture stays valid.
 */
void unwinder_capture_states(struct unwinder *unwinder, struct address_space *space, pid_t tid,
			     const struct unwind_registers *registers, struct source *memory,
			     struct frame_states *states);

/* Register NUMBER of frame INDEX, if it has been recovered. */
bool frame_states_register(const struct frame_states *states, size_t index, uint64_t number,
			   struct source *memory, uint64_t *value);

/* Thread TID has ended, been detached or called execve. */
void unwinder_forget(struct unwinder *unwinder, pid_t tid);
