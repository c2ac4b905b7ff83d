#include "base/buffer.h"

#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_release(struct buffer *buffer)
{
	free(buffer->data);
	*buffer = (struct buffer){0};
}

void buffer_grow(struct buffer *buffer, size_t room)
{
	buffer->capacity = max_u64(max_u64(buffer->capacity * 2, 128), buffer->length + room + 1);
	buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
}

void buffer_add_repeated(struct buffer *buffer, char character, size_t count)
{
	memset(buffer_reserve(buffer, count), character, count);
	buffer->length += count;
}

void buffer_add_digits(struct buffer *buffer, uint64_t value, unsigned base, unsigned width,
		       char pad)
{
	char digits[22];
	char *end = digits + sizeof digits;
	char *first = end;

	/* Constant divisors become multiplications and shifts. */
	do {
		uint64_t rest = base == 10 ? value / 10 : base == 16 ? value / 16 : value / 8;

		*--first = "0123456789abcdef"[value - rest * base];
		value = rest;
	} while (value);

	size_t count = (size_t)(end - first);
	if (width > count)
		buffer_add_repeated(buffer, pad, width - count);
	buffer_add(buffer, first, count);
}

void buffer_add_unsigned(struct buffer *buffer, uint64_t value)
{
	buffer_add_digits(buffer, value, 10, 0, ' ');
}

void buffer_add_signed(struct buffer *buffer, int64_t value)
{
	if (value < 0)
		buffer_add_char(buffer, '-');
	buffer_add_unsigned(buffer, value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
	va_list again;

	va_copy(again, arguments);
	int length = vsnprintf(NULL, 0, format, arguments);
	if (length > 0) {
		vsnprintf(buffer_reserve(buffer, (size_t)length + 1), (size_t)length + 1, format,
			  again);
		buffer->length += (size_t)length;
	}
	va_end(again);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	buffer_vprintf(buffer, format, arguments);
	va_end(arguments);
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}
