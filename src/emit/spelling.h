/* Numbers and strings in strace's notation. */
#pragma once

#include "abi/constants.h"
#include "base/buffer.h"
#include "emit/style.h"

/* DIGITS is the least number of them, or 0. */
void spell_number(struct buffer *output, uint64_t value, enum number_style style, unsigned digits);

/* TEXT with C escapes and without quotes. IN_ANGLES also escapes < and >. */
void spell_string(struct buffer *output, struct bytes text, enum string_style style,
		  bool in_angles);
/* Whether every byte becomes a hex escape. */
bool is_spelled_in_hex(struct bytes text, enum string_style style);

/* For a name that the program chooses, and which must not forge a line or steer a terminal. */
void spell_name(struct buffer *line, const char *name);
/* The same for a message, with \r, \t and plain quotation marks. */
void spell_sentence(struct buffer *line, const char *text);
/* For one that begins a line, where blanks and brackets would let it pass for a call. */
void spell_word(struct buffer *line, const char *name);
/* NS as seconds, the whole part filled with spaces up to WIDTH. */
void spell_seconds(struct buffer *line, uint64_t ns, unsigned width, unsigned digits);
/* The part of that from the point on. */
void spell_fraction(struct buffer *line, uint64_t ns, unsigned digits);
