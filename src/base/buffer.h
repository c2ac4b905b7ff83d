/* A growing byte buffer, meant to be reused. All zero is an empty one. */
#pragma once

#include "base/macros.h"

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

/* Bytes that someone else owns. */
struct bytes {
	const uint8_t *data;
	size_t length;
};

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* These are false, and change nothing, if TEXT does not have it. */
static inline bool bytes_remove_prefix(struct bytes *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (text->length < length || memcmp(text->data, prefix, length) != 0)
		return false;
	*text = (struct bytes){text->data + length, text->length - length};
	return true;
}

static inline bool bytes_remove_suffix(struct bytes *text, const char *suffix)
{
	size_t length = strlen(suffix);

	if (text->length < length ||
	    memcmp(text->data + text->length - length, suffix, length) != 0)
		return false;
	text->length -= length;
	return true;
}

void buffer_release(struct buffer *buffer);
#define AUTO_BUFFER __attribute__((cleanup(buffer_release)))

void buffer_grow(struct buffer *buffer, size_t room);

/* Returns the end, with ROOM writable bytes there. The caller adds what it used to the length. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
	if (buffer->capacity - buffer->length <= room)
		buffer_grow(buffer, room);
	return buffer->data + buffer->length;
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t length)
{
	if (length)
		memcpy(buffer_reserve(buffer, length), data, length);
	buffer->length += length;
}

static inline void buffer_add_char(struct buffer *buffer, char character)
{
	*buffer_reserve(buffer, 1) = character;
	buffer->length++;
}

static inline void buffer_add_text(struct buffer *buffer, const char *text)
{
	buffer_add(buffer, text, strlen(text));
}

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
	return (struct bytes){(const uint8_t *)buffer->data, buffer->length};
}

void buffer_add_repeated(struct buffer *buffer, char character, size_t count);
void buffer_add_unsigned(struct buffer *buffer, uint64_t value);
void buffer_add_signed(struct buffer *buffer, int64_t value);
/* VALUE in BASE (8, 10 or 16) with no prefix, filled with PAD on the left up to WIDTH. */
void buffer_add_digits(struct buffer *buffer, uint64_t value, unsigned base, unsigned width,
		       char pad);
/* Slow: for reports, not for each call. */
PRINTF_LIKE(2) void buffer_printf(struct buffer *buffer, const char *format, ...);
__attribute__((format(printf, 2, 0))) void buffer_vprintf(struct buffer *buffer, const char *format,
							  va_list arguments);

/* The contents with a NUL after them, valid until the next change. */
const char *buffer_string(struct buffer *buffer);
