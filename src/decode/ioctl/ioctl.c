/* The name of an ioctl request, the argument of an unknown one, and what families share. */
#include "generated/ioctl.h"

#include "decode/buffers.h"
#include "decode/described.h"
#include "decode/ioctl/parts.h"
#include "decode/memory.h"
#include "generated/ioctl_events.h"
#include "generated/ioctl_input_names.h"
#include "generated/ioctl_names.h"
#include "generated/ioctl_names_by_abi.h"
#include "generated/ioctl_rtc.h"
#include "generated/ioctl_terminal.h"

#include <stdio.h>
#include <stdlib.h>

/* More than any number has. */
#define ALTERNATIVE_LIMIT 32

struct alternatives {
	const char *names[ALTERNATIVE_LIMIT];
	size_t count;
};

static unsigned direction_of(uint64_t request)
{
	return (uint32_t)request >> 30;
}

static uint8_t type_of(uint64_t request)
{
	return (uint8_t)(request >> 8);
}

static unsigned size_of(uint64_t request)
{
	return (unsigned)(request & K_IOCTL_SIZE_MASK) >> 16;
}

static void add_alternatives(struct alternatives *found, const struct constant_table *table,
			     uint64_t request)
{
	const struct constant *end = described_constants + table->first + table->count;

	for (const struct constant *row = constant_find(table, request);
	     row && row < end && row->value == request && found->count < ALTERNATIVE_LIMIT; row++) {
		const char *name = described_name(row->name);
		size_t place = found->count++;

		for (; place && strcmp(found->names[place - 1], name) > 0; place--)
			found->names[place] = found->names[place - 1];
		found->names[place] = name;
	}
}

static bool is_terminal(struct decoder *d, uint64_t fd)
{
	struct bytes device;
	char text[32] = "";

	if ((int32_t)fd < 0 || !d->source->fact(d->source, FACT_FD_DEVICE, (uint32_t)fd, &device) ||
	    !device.length)
		return false;
	memcpy(text, device.data, min_u64(device.length, sizeof text - 1));
	return strncmp(text, "char ", strlen("char ")) == 0 &&
	       constant_name(TABLE(d, terminal_major), strtoul(text + strlen("char "), NULL, 10));
}

/* -X verbose has the whole request in a comment, which cannot hold another. */
static void emit_macro_argument(struct decoder *d, const struct constant_table *table,
				uint64_t value)
{
	if (d->out->constants == CONSTANTS_VERBOSE)
		emit_named(d->out, value, NUMBER_HEX, constant_name(table, value));
	else
		emit_constant(d->out, table, value);
}

/* Macros are spelled out, not grouped, because JSON has the whole request as one string. */
static void begin_macro(struct decoder *d, const char *name)
{
	emit_decoration(d->out, MACRO);
	emit_symbol(d->out, name);
	emit_decoration(d->out, OPEN_MACRO);
}

/* A request like EVIOCGNAME(16). Returns false, having emitted nothing, for any other. */
static bool emit_request_macro(struct decoder *d, uint64_t request)
{
	uint64_t base = request & ~(uint64_t)K_IOCTL_SIZE_MASK;
	uint64_t without_number = base & ~(uint64_t)UINT8_MAX;
	const char *sized = constant_name(TABLE(d, ioctl_sized_request), base);
	bool reads = direction_of(request) == K__IOC_READ;
	const uint64_t event_mask = 0x1f;
	const uint64_t axis_mask = K_INPUT_AXIS_MASK;

	if (sized) {
		begin_macro(d, sized);
		emit_unsigned(d->out, size_of(request));
	} else if ((base & ~event_mask) == K_EVIOCGBIT) {
		begin_macro(d, "EVIOCGBIT");
		if (base & event_mask)
			emit_macro_argument(d, TABLE(d, input_event_kind), base & event_mask);
		else
			emit_unsigned(d->out, 0);
		emit_decoration(d->out, BETWEEN(", "));
		emit_unsigned(d->out, size_of(request));
	} else if ((base & ~axis_mask) == K_EVIOCGABS || (base & ~axis_mask) == K_EVIOCSABS) {
		begin_macro(d, reads ? "EVIOCGABS" : "EVIOCSABS");
		emit_macro_argument(d, TABLE(d, input_axis), base & axis_mask);
	} else if (without_number == K_MIXER_READ || without_number == K_MIXER_WRITE) {
		begin_macro(d, reads ? "MIXER_READ" : "MIXER_WRITE");
		emit_unsigned(d->out, (uint8_t)request);
	} else {
		return false;
	}
	emit_decoration(d->out, CLOSE_MACRO);
	return true;
}

static void emit_request_parts(struct decoder *d, uint64_t request)
{
	const unsigned parts[] = {type_of(request), (uint8_t)request, size_of(request)};

	begin_macro(d, "_IOC");
	if (direction_of(request) == (K__IOC_READ | K__IOC_WRITE)) {
		emit_constant(d->out, TABLE(d, ioctl_direction), K__IOC_READ);
		emit_decoration(d->out, BETWEEN("|"));
		emit_constant(d->out, TABLE(d, ioctl_direction), K__IOC_WRITE);
	} else {
		emit_constant(d->out, TABLE(d, ioctl_direction), direction_of(request));
	}
	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		emit_decoration(d->out, BETWEEN(", "));
		emit_hex(d->out, parts[i]);
	}
	emit_decoration(d->out, CLOSE_MACRO);
}

void decode_ioctl_request(struct decoder *d, uint64_t request, uint64_t fd)
{
	struct alternatives found = {.count = 0};
	const char *for_terminal = constant_name(TABLE(d, ambiguous_terminal_request), request);

	if (for_terminal && is_terminal(d, fd)) {
		emit_plainly_named(d->out, request, NUMBER_HEX, for_terminal);
		return;
	}
	if (!emit_begin_symbolic(d->out, request, NUMBER_HEX))
		return;
	add_alternatives(&found, TABLE(d, ioctl_request), request);
	add_alternatives(&found, TABLE(d, ioctl_abi_request), request);

	emit_begin(d->out, GROUP_WORD);
	bool is_macro = emit_request_macro(d, request);
	for (size_t i = 0; i < found.count; i++) {
		if (i || is_macro)
			emit_decoration(d->out, BETWEEN(" or "));
		emit_symbol(d->out, found.names[i]);
	}
	if (!is_macro && !found.count)
		emit_request_parts(d, request);
	emit_end(d->out);
	emit_end_symbolic(d->out);
}

/* strace has decoders for these types, and leaves even their unknown requests undumped. */
static bool is_dumped(uint64_t request)
{
	static const uint8_t decoded_types[] = {
		0x03, 0x12, 0x15, '!',  '"',  '$',  '=',  '>',  'E',  'I',  'K',  'L',
		'M',  'O',  'R',  'T',  'V',  'W',  'X',  'f',  'i',  'o',  'p',  'u',
		0x89, 0x8a, 0x94, 0xa4, 0xaa, 0xab, 0xae, 0xb4, 0xb7, 0xfd, 0xff,
	};

	return size_of(request) && !memchr(decoded_types, type_of(request), sizeof decoded_types);
}

static bool is_readable(struct decoder *d, remote_ptr address, uint64_t length)
{
	uint8_t byte;

	return fetch_some(d, address, &byte, 1) && fetch_some(d, address + length - 1, &byte, 1);
}

/* With -v, the bytes that the request's size and direction promise. */
bool decode_ioctl_unknown_argument(struct decoder *d)
{
	uint64_t request = d->call->args[1];
	uint64_t argument = d->call->args[2];
	unsigned direction = direction_of(request);
	uint64_t read_size = min_u64(size_of(request), d->options->string_limit + 1ULL);

	if (d->exiting) {
		if (direction != K__IOC_READ)
			emit_mark(d->out, MARK_CHANGED);
		decode_buffer(d, argument, size_of(request), STRING_HEX);
		if (direction == K__IOC_READ)
			emit_end(d->out);
		return true;
	}
	emit_key(d->out, "argp");
	if (type_of(request) == 'E' && (direction == K__IOC_READ || direction == K__IOC_WRITE)) {
		emit_pointer(d->out, argument);
		return true;
	}
	if (d->options->abbreviate || !argument || !is_dumped(request)) {
		emit_hex(d->out, argument);
		return true;
	}
	if (direction == K__IOC_READ) {
		/* This puts the comma before "<unfinished ...>", where strace has it. */
		emit_begin(d->out, GROUP_PHRASE);
		return false;
	}
	decode_buffer(d, argument, size_of(request), STRING_HEX);
	return direction == K__IOC_WRITE || !is_readable(d, argument, read_size);
}

/* Follows an inout argument, for which strace prints " => ADDRESS" if the call has failed. */
bool decode_address_after_failure(struct decoder *d)
{
	if (d->exiting && !call_succeeded(d)) {
		emit_mark(d->out, MARK_CHANGED);
		emit_unread(d->out, d->call->args[2]);
	}
	return true;
}

void emit_character(struct decoder *d, uint8_t character)
{
	char text[sizeof "'\\xff'"];

	if (character == '\'' || character == '\\')
		snprintf(text, sizeof text, "'\\%c'", character);
	else if (character >= ' ' && character <= '~')
		snprintf(text, sizeof text, "'%c'", character);
	else
		snprintf(text, sizeof text, "'\\x%02x'", character);
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, text);
	emit_end(d->out);
}
