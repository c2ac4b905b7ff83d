/*
 * The fields of a report, described once for text and JSON. Each has a key, which JSON shows, and a
 * label, which text puts before the value:
 *
 * 	fields_begin_line(out, "hang_process");
 * 	field_number(out, "process", "Process ", pid);
 * 	field_text(out, "comm", ", which runs ", name);
 * 	fields_end_line(out);
 *
 * A field without a label is for JSON only, and one without a key is an element of an array. No
 * state is kept, so the JSON emitter and a table can add to the same object. Members that go into
 * an empty buffer have a comma before them.
 */
#pragma once

#include "base/buffer.h"

#define JSON_ONLY NULL

struct fields {
	struct buffer *to;
	bool as_json;
};

static inline struct fields json_fields(struct buffer *to)
{
	return (struct fields){to, true};
}

static inline struct fields text_fields(struct buffer *to)
{
	return (struct fields){to, false};
}

void fields_begin_line(struct fields out, const char *type);
void fields_end_line(struct fields out);
/* An object or an array in JSON, and nothing in text. */
void fields_open(struct fields out, const char *key, char bracket);
void fields_close(struct fields out, char bracket);
/* For text only. */
PRINTF_LIKE(2) void fields_words(struct fields out, const char *format, ...);

/* For a value that the caller spells. False if the field is left out. */
bool field_begin(struct fields out, const char *key, const char *label);
void field_number(struct fields out, const char *key, const char *label, uint64_t value);
void field_signed(struct fields out, const char *key, const char *label, int64_t value);
/* A string in JSON. */
void field_hex(struct fields out, const char *key, const char *label, uint64_t value);
/* Nanoseconds in JSON. */
void field_seconds(struct fields out, const char *key, const char *label, uint64_t ns,
		   unsigned digits);
/* Escaped, since the program may have chosen it. NULL leaves the field out. */
void field_text(struct fields out, const char *key, const char *label, const char *text);
void field_sentence(struct fields out, const char *key, const char *label, const char *text);
/* True in JSON and WORDS in text, if it IS_SET; else nothing. */
void field_flag(struct fields out, const char *key, const char *words, bool is_set);
/* NAME in JSON, where NULL is null, and WORDS in text. */
void field_choice(struct fields out, const char *key, const char *name, const char *words);
/* What has been spelled into another buffer: the members of an object, or text. */
void field_spelled(struct fields out, const char *key, const char *label, struct bytes spelled);
