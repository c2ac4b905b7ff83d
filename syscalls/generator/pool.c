#include "pool.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <stdarg.h>
#include <stdio.h>

unsigned pool_add(struct pool *pool, const char *rows, unsigned count)
{
	if (!count)
		return 0;

	unsigned **index = (unsigned **)dictionary_slot(&pool->indexes, rows);
	if (!*index) {
		*index = xcalloc(1, sizeof **index);
		**index = pool->count + 1;
		pool->count += count;
		buffer_add_text(&pool->text, rows);
	}
	return **index;
}

unsigned pool_add_row(struct pool *pool, const char *format, ...)
{
	AUTO_FREE char *fields = NULL;
	AUTO_BUFFER struct buffer row = {0};
	va_list arguments;

	va_start(arguments, format);
	if (vasprintf(&fields, format, arguments) < 0)
		die("out of memory");
	va_end(arguments);
	buffer_printf(&row, "\t{%s},\n", fields);

	unsigned index = pool_add(pool, buffer_string(&row), 1);
	if (index > UINT16_MAX)
		die("a table has outgrown its 16-bit indexes: widen them in abi/types.h");
	return index;
}

unsigned pool_add_name(struct pool *pool, const char *name)
{
	AUTO_BUFFER struct buffer row = {0};

	if (!name)
		return 0;
	buffer_add_text(&row, "\t\"");
	for (const char *character = name; *character; character++) {
		/* Question marks could form a trigraph. */
		if (*character == '?' || *character == '\\')
			buffer_add_char(&row, '\\');
		buffer_add_char(&row, *character);
	}
	buffer_add_text(&row, "\\0\"\n");
	return pool_add(pool, buffer_string(&row), (unsigned)strlen(name) + 1);
}
