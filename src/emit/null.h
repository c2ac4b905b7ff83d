#ifndef UTRACE_EMIT_NULL_H
#define UTRACE_EMIT_NULL_H

struct emitter;

/* Drops every value: a recording runs the decoders only for what they read. */
struct emitter *null_emitter_new(void);

#endif
