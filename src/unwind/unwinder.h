/* Call stacks of stopped threads: the only header of unwind/ that other folders include. */
#ifndef UTRACE_UNWIND_UNWINDER_H
#define UTRACE_UNWIND_UNWINDER_H

#include "event/source.h"
#include "event/stack.h"

#include <sys/types.h>

#define UNWIND_REGISTER_LIMIT 33

/* A thread's registers by their DWARF numbers in its ABI, and which of them have a role. */
struct unwind_registers {
	enum abi abi; /* Of the running code, which "int $0x80" does not change. */
	uint8_t ip, sp, fp;
	bool in_syscall; /* Stopped at a call, not by a signal: the ip follows its instruction. */
	uint64_t value[UNWIND_REGISTER_LIMIT];
};

struct unwind_options {
	uint32_t frame_limit; /* Inlined frames do not count. */
	enum stack_detail detail;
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

/*
 * For a caller that sees every change of a mapping, which spares each capture its checks: they
 * stay as they are until the next call with another EPOCH. 0 takes that promise back.
 */
void unwinder_set_mapping_epoch(struct unwinder *unwinder, uint64_t epoch);

/* Thread TID has ended, been detached or called execve. */
void unwinder_forget(struct unwinder *unwinder, pid_t tid);

#endif
