#include "base/diagnostics.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* One write, so that the traced program's output cannot land inside the line. */
__attribute__((format(printf, 2, 0))) static void write_line(int error, const char *format,
							     va_list arguments)
{
	char message[8192];

	vsnprintf(message, sizeof message, format, arguments);
	fprintf(stderr, "%s: %s%s%s\n", program_invocation_name, message, error ? ": " : "",
		error ? strerror(error) : "");
}

#define WRITE_LINE(error, format)                                                                  \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		write_line(error, format, arguments);                                              \
		va_end(arguments);                                                                 \
	} while (0)

void say(const char *format, ...)
{
	WRITE_LINE(0, format);
}

void say_error(int error, const char *format, ...)
{
	WRITE_LINE(error, format);
}

void die(const char *format, ...)
{
	WRITE_LINE(0, format);
	exit(EXIT_FAILURE);
}

void die_error(int error, const char *format, ...)
{
	WRITE_LINE(error, format);
	exit(EXIT_FAILURE);
}

void die_usage(const char *format, ...)
{
	if (format)
		WRITE_LINE(0, format);
	fprintf(stderr, "Try '%s -h' for more information.\n", program_invocation_name);
	exit(EXIT_FAILURE);
}
