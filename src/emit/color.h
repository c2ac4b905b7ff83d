/*
 * --color, with strace's escape sequences in strace's places.
 *
 * Whoever writes a piece of a line knows what it is, and says so with a mark in its own literal
 * text, as in PUNCTUATION "(" VALUE. A mark switches the colour, and nothing switches it back.
 */
#pragma once

#include "base/buffer.h"

#define SYSCALL "\x10"
#define ARGUMENT_NAME "\x11"
#define VALUE "\x12"
#define MACRO "\x13"
#define CONSTANT_NAME "\x14"
#define COMMENT "\x15"
#define PUNCTUATION "\x16"
#define RESULT "\x17"
#define ERROR "\x18"
#define PLAIN "\x19"
/* TEXT as punctuation between values. */
#define BETWEEN(text) PUNCTUATION text VALUE

/* Around a macro that is spelled out as decorations. */
#define OPEN_MACRO BETWEEN("(")
#define CLOSE_MACRO PUNCTUATION ")" PLAIN

#define COLOR_COUNT 10

struct palette {
	char *escapes[COLOR_COUNT];
};

/* CHANGES is the value of STRACE_COLORS, or NULL. Entries that make no sense are passed over. */
struct palette *palette_new(const char *changes);

static inline bool is_color_mark(char character)
{
	return (unsigned)(character - *SYSCALL) < COLOR_COUNT;
}

/* MARKED is ours, never the program's. Without a PALETTE, the marks are dropped. */
static inline void add_marked(struct buffer *line, const struct palette *palette,
			      const char *marked)
{
	for (; *marked; marked++) {
		if (!is_color_mark(*marked))
			buffer_add_char(line, *marked);
		else if (palette)
			buffer_add_text(line, palette->escapes[*marked - *SYSCALL]);
	}
}

/* The columns that LINE takes. */
size_t visible_length(struct bytes line, const struct palette *palette);
