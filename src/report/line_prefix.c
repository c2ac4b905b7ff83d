#include "report/line_prefix.h"

#include "base/clock.h"
#include "emit/spelling.h"

#include <stdio.h>

static void add_name(const struct line_prefix *prefix, struct buffer *line, const char *name)
{
	if (!*name || !(prefix->format->decode.pid_details & PID_DETAIL_NAME))
		return;
	add_marked(line, prefix->palette, BETWEEN("<"));
	spell_string(line, (struct bytes){(const uint8_t *)name, strlen(name)},
		     prefix->format->style.strings, true);
	add_marked(line, prefix->palette, BETWEEN(">"));
}

static void add_pid(const struct line_prefix *prefix, struct buffer *line, pid_t tid,
		    const char *name)
{
	const size_t width = 5;

	if (prefix->format->pid_prefix == PID_PREFIX_ALWAYS) {

		buffer_add_signed(line, tid);
		add_name(prefix, line, name);
		buffer_add_repeated(
			line, ' ',
			1 + width -
				min_u64(visible_length(buffer_bytes(line), prefix->palette),
					width));
	} else if (prefix->format->pid_prefix == PID_PREFIX_IF_SEVERAL &&
		   prefix->thread_count > 1) {
		add_marked(line, prefix->palette, BETWEEN("[") "pid ");
		buffer_add_digits(line, (uint64_t)tid, 10, width, ' ');
		add_name(prefix, line, name);
		add_marked(line, prefix->palette, BETWEEN("]") " ");
	}
}

/* A thread that has ended has the context of its last line, if that was the line before. */
static void add_context(struct line_prefix *prefix, struct buffer *line, const struct event *event)
{
	AUTO_BUFFER struct buffer text = {0};
	struct bytes fact;

	if (event->source->fact(event->source, FACT_CONTEXT, 0, &fact)) {
		decode_context_text(&text, fact, &prefix->format->decode);
		snprintf(prefix->context, sizeof prefix->context, "%s", buffer_string(&text));
		prefix->context_owner = event->tid;
	}
	if (prefix->context_owner != event->tid)
		return;
	add_marked(line, prefix->palette, BETWEEN("["));
	spell_string(line, bytes_of(prefix->context), prefix->format->style.strings, true);
	add_marked(line, prefix->palette, BETWEEN("]") " ");
}

static void add_absolute_time(struct line_prefix *prefix, struct buffer *line, uint64_t ns)
{
	time_t second = (time_t)(ns / NS_PER_SECOND);
	struct tm local;

	if (prefix->format->time_form != TIME_OF_DAY) {
		buffer_add_signed(line, second);
	} else {
		if (second != prefix->formatted_second && localtime_r(&second, &local))
			strftime(prefix->time_of_day, sizeof prefix->time_of_day, "%T", &local);
		prefix->formatted_second = second;
		buffer_add_text(line, prefix->time_of_day);
	}
	spell_fraction(line, ns, prefix->format->absolute_time.digits);
	buffer_add_char(line, ' ');
}

static void add_relative_time(struct line_prefix *prefix, struct buffer *line, uint64_t ns)
{
	bool in_parentheses = prefix->format->absolute_time.shown;
	uint64_t previous_ns = prefix->previous_line_ns ? prefix->previous_line_ns : ns;

	prefix->previous_line_ns = max_u64(ns, previous_ns);
	buffer_add_text(line, in_parentheses ? "(+" : "");
	spell_seconds(line, prefix->previous_line_ns - previous_ns, 6,
		      prefix->format->relative_time.digits);
	buffer_add_text(line, in_parentheses ? ") " : " ");
}

static void add_instruction_pointer(const struct line_prefix *prefix, struct buffer *line,
				    const struct event *event)
{
	unsigned digits = abi_word_size(event->abi) * 2;

	add_marked(line, prefix->palette, BETWEEN("["));
	if (event->instruction_pointer)
		buffer_add_digits(line, event->instruction_pointer, 16, digits, '0');
	else
		buffer_add_repeated(line, '?', digits);
	add_marked(line, prefix->palette, BETWEEN("]") " ");
}

void line_prefix_add(struct line_prefix *prefix, struct buffer *line, const struct event *event,
		     const struct thread_identity *thread)
{
	const struct trace_format *format = prefix->format;

	add_pid(prefix, line, event->tid, thread->name);
	if (format->decode.contexts)
		add_context(prefix, line, event);
	if (format->absolute_time.shown)
		add_absolute_time(prefix, line,
				  format->time_form == TIME_MONOTONIC ? event->monotonic_ns
								      : event->realtime_ns);
	if (format->relative_time.shown)
		add_relative_time(prefix, line, event->monotonic_ns);
	if (format->call_numbers) {
		add_marked(line, prefix->palette, BETWEEN("["));
		buffer_add_digits(line,
				  event->last_call && event->kind != EVENT_CALL_EXIT
					  ? event->last_call->number
					  : thread->call_number,
				  10, 4, ' ');
		add_marked(line, prefix->palette, BETWEEN("]") " ");
	}
	if (format->instruction_pointers)
		add_instruction_pointer(prefix, line, event);
}
