/* A call stack, as reports see it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Each shows what those before it do. */
enum stack_detail {
	STACK_SYMBOLS,
	STACK_SOURCE, /* File and line. */
	STACK_INLINE, /* A frame for each inlined function. */
};

#define KERNEL_MODULE "[kernel]"

/* Recordings store these values: only append. */
enum frame_kind {
	FRAME_NATIVE,
	FRAME_KERNEL,
	FRAME_PYTHON,
	FRAME_JAVA,
	FRAME_JAVASCRIPT,
	/* It stands for `offset` frames, which repeat the `symbol_offset` before it unless that is
	 * 0. */
	FRAME_OMISSION,
	FRAME_KIND_COUNT,
};

/*
 * One function at one code address in one file. There is one object for each, and it lasts,
 * unchanged, for the whole run.
 */
struct frame {
	uint32_t id;        /* Counts from 0, so that a report can keep an array of its own. */
	const char *module; /* The file's path as the program sees it; NULL for unmapped code. */
	uint64_t offset;    /* What is printed in brackets. */
	const char *symbol; /* NULL if no symbol covers the address. */
	uint64_t symbol_offset;
	const char *file; /* Of the source; NULL if unknown or not asked for. */
	uint32_t line;
	/* Its code is part of a machine frame at the same address. No symbol_offset. */
	bool inlined;
	enum frame_kind kind;
};

/* NULL for a native frame. */
static inline const char *frame_kind_name(enum frame_kind kind)
{
	static const char *const names[FRAME_KIND_COUNT] = {NULL,   "kernel",     "python",
							    "java", "javascript", "recursion"};

	return names[kind];
}

static inline bool frame_is_interpreted(const struct frame *frame)
{
	return frame->kind >= FRAME_PYTHON && frame->kind <= FRAME_JAVASCRIPT;
}

enum stack_end {
	STACK_COMPLETE,
	STACK_TOO_DEEP,  /* Cut at the frame limit. */
	STACK_BROKEN,    /* The next frame could not be found. */
	STACK_CUT_SHORT, /* It was unwound from a copy, which did not reach the next frame. */
};

struct stack {
	const struct frame *const *frames; /* Innermost first. */
	size_t count;
	enum stack_end end;
};

/*
 * The frame at *INDEX as DETAIL shows it, for a stack that may hold more. Leaves *INDEX at the next
 * one to show.
 */
static inline struct frame stack_next_frame(const struct stack *stack, size_t *index,
					    enum stack_detail detail)
{
	const struct frame *innermost = stack->frames[*index];

	if (innermost->kind != FRAME_NATIVE)
		return *stack->frames[(*index)++];
	while (detail < STACK_INLINE && stack->frames[*index]->inlined && *index + 1 < stack->count)
		++*index;

	struct frame shown = *stack->frames[(*index)++];
	shown.file = detail >= STACK_SOURCE ? innermost->file : NULL;
	shown.line = detail >= STACK_SOURCE ? innermost->line : 0;
	return shown;
}
