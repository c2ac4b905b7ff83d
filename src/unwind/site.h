/* All that a walk needs to know about one code address, worked out once. */
#pragma once

#include "runtimes/runtimes.h"
#include "unwind/rule.h"

/* How a thread came to have an address as its ip. */
enum arrival {
	ARRIVAL_RETURN,      /* It follows a call, perhaps the last instruction of a function. */
	ARRIVAL_SYSCALL,     /* It follows a system call. */
	ARRIVAL_INTERRUPTED, /* It is the next instruction to run. */
	ARRIVAL_COUNT,
};

enum way_out {
	WAY_RULE,
	WAY_NONE_NEEDED, /* The outermost frame. */
	WAY_READ_RULE,   /* No table, but a rule that was read from the code. */
	/* Go has moved to another stack. */
	WAY_GO_SYSTEM_STACK,
	WAY_GO_GROWTH,
	WAY_GO_CALLBACK,
	WAY_GO_FOREIGN_CALL,
	WAY_SIGNAL_CONTEXT,
	WAY_FRAME_POINTER,
	WAY_FRAMELESS, /* No table, and a function that sets up no frame pointer. */
	WAY_UNKNOWN,   /* Generated or i386 code, with no symbol to find its start by. */
};

struct site {
	enum way_out way_out;
	bool is_generated;         /* In no ELF file, so each process has its own name for it. */
	enum runtime_kind runtime; /* That its file holds. */
	struct rule *rule;         /* May be NULL. */
	size_t frame_count;
	const struct frame *frames[]; /* Inlined functions, and then the one that holds them. */
};

/* The frame is at the ip or at the byte before it, and a mapping keeps the lowest bit. */
static inline remote_ptr site_frame_address(remote_ptr ip, const struct frame *frame)
{
	return ip - ((ip ^ frame->offset) & 1);
}

struct site_cache;

struct site_cache *site_cache_new(struct module_set *modules);
void site_cache_free(struct site_cache *cache);

/* The site at the cursor's ip, which is IP. NULL if no code is mapped there. */
const struct site *site_cache_find(struct site_cache *cache, struct address_space *space,
				   const struct cursor *cursor, remote_ptr ip,
				   enum arrival arrival);
