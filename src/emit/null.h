/* An emitter that drops everything, for when only the reads of a decoder matter. */
#pragma once

struct emitter;

/* Drops every value: a recording runs the decoders only for what they read. */
struct emitter *null_emitter_new(void);
