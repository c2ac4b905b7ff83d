/* Values as strace prints them. */
#pragma once

#include "base/buffer.h"
#include "emit/style.h"

struct emitter;

/*
 * Appends to OUTPUT, which its owner may write out, empty or add to between any two decode calls.
 * An emitter remembers what is open, so each thread with a running call needs its own.
 */
struct emitter *text_emitter_new(struct buffer *output, const struct emit_style *style);
