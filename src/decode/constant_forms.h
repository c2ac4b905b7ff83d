/* Constants that do not follow -X in the usual way. */
#pragma once

#include "decode/decoder.h"

/* VALUE as -X STYLE would show it. */
void emit_constant_as(struct decoder *d, enum constant_style style,
		      const struct constant_table *table, uint64_t value);

/* For names that programs cannot use: the number, and unless -X is raw, its names as a comment. */
void emit_commented_constant(struct decoder *d, const struct constant_table *table, uint64_t value);

/* In a result's note: the result's names, if it has any. -X raw hides those of flags. */
void emit_result_names(struct decoder *d, const char *key, const struct constant_table *table);

/* A signed number, or -ENOENT if it is an error. */
void decode_value_or_error(struct decoder *d, uint64_t value);
