/* A call stack, as reports see it. */
#ifndef UTRACE_EVENT_STACK_H
#define UTRACE_EVENT_STACK_H

#include <stddef.h>
#include <stdint.h>

/* One code address in one file. There is one object for each, and it lasts for the whole run. */
struct frame {
	uint32_t id;        /* Counts from 0, so that a report can keep an array of its own. */
	const char *module; /* The file's path as the program sees it; NULL for unmapped code. */
	uint64_t offset;    /* What is printed in brackets. */
	const char *symbol; /* NULL if no symbol covers the address. */
	uint64_t symbol_offset;
};

enum stack_end {
	STACK_COMPLETE,
	STACK_TOO_DEEP, /* Cut at the frame limit. */
	STACK_BROKEN,   /* The next frame could not be found. */
};

struct stack {
	const struct frame *const *frames; /* Innermost first. */
	size_t count;
	enum stack_end end;
};

#endif
