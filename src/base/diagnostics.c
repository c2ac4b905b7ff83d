#include "base/diagnostics.h"

#include "base/output_queue.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MESSAGE_LIMIT 8192
#define ADVICE_LIMIT 512

enum manner {
	MANNER_PLAIN,
	MANNER_BARE,
	MANNER_FATAL,
};

/* There is one stderr, and every part of the program may have something to say. */
static struct {
	int failure_status;
	message_speller *speller;
	bool allows_advice;
	char advice[ADVICE_LIMIT];
	bool holding;
	struct buffer held; /* Each ends with a NUL. */
} diagnostics = {.failure_status = EXIT_FAILURE};

static void write_line(struct bytes line)
{
	output_queue_write(STDERR_FILENO, &line);
}

/* One write, so that the traced program's output cannot land inside the line. */
static void write_message(const char *message, enum manner manner)
{
	message_speller *speller = diagnostics.speller;
	AUTO_BUFFER struct buffer line = {0};

	if (!speller) {
		char text[PATH_MAX + MESSAGE_LIMIT + sizeof ": \n"];

		snprintf(text, sizeof text, "%.*s%s%s\n", manner == MANNER_BARE ? 0 : PATH_MAX,
			 program_invocation_name, manner == MANNER_BARE ? "" : ": ", message);
		write_line((struct bytes){(const void *)text, strlen(text)});
		return;
	}
	/* It allocates, and running out of memory has a message too. */
	diagnostics.speller = NULL;
	speller(&line, message, manner == MANNER_FATAL);
	diagnostics.speller = speller;
	write_line(buffer_bytes(&line));
}

void diagnostics_hold(void)
{
	diagnostics.holding = true;
}

void diagnostics_release(message_speller *speller)
{
	struct buffer *held = &diagnostics.held;

	diagnostics.speller = speller;
	diagnostics.holding = false;
	for (size_t i = 0; i < held->length; i += strlen(held->data + i) + 1)
		write_message(held->data + i, MANNER_PLAIN);
	buffer_release(held);
}

void diagnostics_allow_advice(bool allowed)
{
	diagnostics.allows_advice = allowed;
}

void advise(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (diagnostics.allows_advice)
		vsnprintf(diagnostics.advice, sizeof diagnostics.advice, format, arguments);
	va_end(arguments);
}

void diagnostics_set_failure_status(int status)
{
	diagnostics.failure_status = status;
}

__attribute__((format(printf, 3, 0))) static void report(enum manner manner, int error,
							 const char *format, va_list arguments)
{
	char message[MESSAGE_LIMIT];

	vsnprintf(message, sizeof message, format, arguments);
	if (error) {
		size_t length = strlen(message);

		snprintf(message + length, sizeof message - length, ": %s", strerror(error));
	}
	if (manner == MANNER_FATAL && *diagnostics.advice) {
		size_t length = strlen(message);

		snprintf(message + length, sizeof message - length, "; use %s", diagnostics.advice);
	}
	if (diagnostics.holding && manner == MANNER_PLAIN) {
		buffer_add(&diagnostics.held, message, strlen(message) + 1);
		return;
	}
	diagnostics_release(diagnostics.speller);
	write_message(message, manner);
}

#define REPORT(manner, error, format)                                                              \
	do {                                                                                       \
		va_list arguments;                                                                 \
		va_start(arguments, format);                                                       \
		report(manner, error, format, arguments);                                          \
		va_end(arguments);                                                                 \
	} while (0)

void say(const char *format, ...)
{
	REPORT(MANNER_PLAIN, 0, format);
}

void say_error(int error, const char *format, ...)
{
	REPORT(MANNER_PLAIN, error, format);
}

void say_bare(const char *format, ...)
{
	REPORT(MANNER_BARE, 0, format);
}

void die(const char *format, ...)
{
	REPORT(MANNER_FATAL, 0, format);
	exit(diagnostics.failure_status);
}

void die_error(int error, const char *format, ...)
{
	REPORT(MANNER_FATAL, error, format);
	exit(diagnostics.failure_status);
}

void die_usage(const char *format, ...)
{
	/* Nothing has begun, and the reader is whoever typed the command. */
	diagnostics_release(NULL);
	if (format)
		REPORT(MANNER_FATAL, 0, format);
	say_bare("Try '%s -h' for more information.", program_invocation_name);
	exit(diagnostics.failure_status);
}

void die_quietly(void)
{
	exit(diagnostics.failure_status);
}
