/* Named constants, in the style that -X asks for. */
#pragma once

#include "emit/emitter.h"

/* An enum's or flags' value. */
void emit_constant(struct emitter *out, const struct constant_table *table, uint64_t value);

/* A value whose NAME was found some other way. Without a name, only the number. */
void emit_named(struct emitter *out, uint64_t value, enum number_style style, const char *name);

/* The same for signals and errors, whose names have the colour of any other value. */
void emit_plainly_named(struct emitter *out, uint64_t value, enum number_style style,
			const char *name);
/* A part of a symbolic form that has the colour of a constant. */
void emit_name(struct emitter *out, const char *name);
/* The same for all up to SPAN_END. */
void emit_begin_constant_span(struct emitter *out);

/* A comment like "SEEK_???" on the value before it. HINT may be NULL. */
void emit_hint(struct emitter *out, const char *hint);

/*
 * For a symbolic form that is more than a name, like makedev(0x1, 0x3). Emits the raw form if -X
 * wants it. If they return true, emit the symbolic form as one value, then call emit_end_symbolic.
 */
bool emit_begin_symbolic(struct emitter *out, uint64_t raw, enum number_style style);
bool emit_begin_symbolic_bytes(struct emitter *out, struct bytes raw);
void emit_end_symbolic(struct emitter *out);

/* What -X asks for at this point: inside a symbolic form, always names. */
static inline enum constant_style emit_constant_style(const struct emitter *out)
{
	return out->symbolic_depth ? CONSTANTS_NAMED : out->constants;
}
