/* --color. It reads finished text, so that columns, decoders and plain output know nothing of it.
 */
#ifndef UTRACE_REPORT_COLOR_H
#define UTRACE_REPORT_COLOR_H

#include "base/buffer.h"

struct palette;

/* CHANGES is the value of STRACE_COLORS, or NULL. Entries that make no sense are passed over. */
struct palette *palette_new(const char *changes);

/* Adds a trace line from offset FROM on. */
void color_add(const struct palette *palette, struct buffer *output, struct bytes line,
	       size_t from);

#endif
