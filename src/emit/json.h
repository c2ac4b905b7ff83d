/* Values as JSON. */
#pragma once

#include "base/buffer.h"

struct emitter;

/*
 * Appends members, each with a comma before it, to an object that is open in OUTPUT: "args" for a
 * call's entry and exit, "ret" and its companions for its result, "info" for a signal.
 */
struct emitter *json_emitter_new(struct buffer *output);

/* A number, or a string of digits if a double would round it. */
void json_add_integer(struct buffer *output, uint64_t value, bool is_signed);
/* A JSON string from which every byte of TEXT can be recovered. */
void json_add_string(struct buffer *output, struct bytes text);
/* The same without its quotes. */
void json_add_characters(struct buffer *output, struct bytes text);
