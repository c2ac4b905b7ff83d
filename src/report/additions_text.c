#include "report/additions_text.h"

#include "emit/spelling.h"
#include "report/line_prefix.h"
#include "report/stack_lines.h"

#define DEFAULT_TIME_DIGITS 6

static void add_hex(struct buffer *line, const char *before, uint64_t value)
{
	buffer_add_text(line, before);
	buffer_add_text(line, "0x");
	buffer_add_digits(line, value, 16, 0, '0');
}

void text_add_lock(struct buffer *line, const struct lock_wait *lock)
{
	buffer_add_text(line, lock_kind_name(lock->kind));
	if (lock->name) {
		buffer_add_char(line, ' ');
		text_add_name(line, lock->name);
	}
	if (lock->holder) {
		buffer_add_text(line, lock->kind == LOCK_JOIN ? ", thread " : ", held by ");
		buffer_add_signed(line, lock->holder);
	}
}

static void add_schedule(struct buffer *line, const struct call_schedule *schedule, pid_t tid,
			 unsigned digits)
{
	const struct {
		const char *label;
		uint64_t ns;
	} parts[] = {{"cpu ", schedule->cpu_ns},
		     {", runq ", schedule->runq_ns},
		     {", blocked ", schedule->blocked_ns},
		     {", tracer ", schedule->tracer_ns}};

	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		buffer_add_text(line, parts[i].label);
		add_seconds(line, parts[i].ns, 0, digits);
	}
	if (schedule->successor_kind == SUCCESSOR_NONE)
		return;
	if (schedule->successor_kind == SUCCESSOR_UNWATCHED) {
		buffer_add_text(line, "; switches not seen");
		return;
	}
	buffer_add_text(line, "; ");
	buffer_add_signed(line, tid);
	buffer_add_text(line, " -> ");
	if (schedule->successor_kind == SUCCESSOR_TRACED) {
		buffer_add_signed(line, schedule->successor);
		buffer_add_text(line, " in ");
		add_seconds(line, schedule->to_successor_ns, 0, digits);
	} else {
		buffer_add_text(line, schedule->successor_kind == SUCCESSOR_UNTRACED ? "untraced"
										     : "unknown");
	}
	buffer_add_text(line, ", back in ");
	add_seconds(line, schedule->back_ns, 0, digits);
}

void text_add_lock_note(struct buffer *line, const struct trace_format *format,
			const struct call *call)
{
	if (!format->locks || !call->lock)
		return;
	buffer_add_text(line, " /* ");
	text_add_lock(line, call->lock);
	buffer_add_text(line, " */");
}

void text_add_call_notes(struct buffer *line, const struct trace_format *format,
			 const struct event *exit)
{
	const struct call *call = exit->call;

	text_add_lock_note(line, format, call);
	if (format->schedules && call->schedule && call->state == CALL_RETURNED) {
		buffer_add_text(line, " /* ");
		add_schedule(line, call->schedule, exit->tid,
			     format->duration.shown ? format->duration.digits
						    : DEFAULT_TIME_DIGITS);
		buffer_add_text(line, " */");
	}
}

static void add_pointer(struct buffer *line, remote_ptr address)
{
	if (address)
		add_hex(line, "", address);
	else
		buffer_add_text(line, "NULL");
}

static void add_string(struct buffer *line, const struct trace_format *format,
		       struct source *source, remote_ptr address)
{
	AUTO_BUFFER struct buffer text = {0};
	bool cut;

	if (!address ||
	    !marker_read_string(source, address, format->decode.string_limit, &text, &cut)) {
		add_pointer(line, address);
		return;
	}
	buffer_add_char(line, '"');
	spell_string(line, buffer_bytes(&text), format->style.strings, false);
	buffer_add_text(line, cut ? "\"..." : "\"");
}

static void add_marker(struct buffer *line, const struct trace_format *format,
		       const struct event *event)
{
	const struct marker_hit *hit = event->marker;

	text_add_word(line, hit->name);
	buffer_add_char(line, '(');
	for (size_t i = 0; i < hit->count; i++) {
		uint64_t value = hit->values[i].value;

		buffer_add_text(line, i ? ", " : "");
		switch (hit->values[i].kind) {
		case MARKER_SIGNED:
			buffer_add_signed(line, (int64_t)value);
			break;
		case MARKER_UNSIGNED:
			buffer_add_unsigned(line, value);
			break;
		case MARKER_HEX:
			add_hex(line, "", value);
			break;
		case MARKER_POINTER:
			add_pointer(line, value);
			break;
		case MARKER_STRING:
			add_string(line, format, event->source, value);
			break;
		case MARKER_FLOAT:
			marker_spell_float(line, value);
			break;
		case MARKER_UNAVAILABLE:
			buffer_add_text(line, "???");
			break;
		}
	}
	buffer_add_char(line, ')');
}

static void add_fault(struct buffer *line, const struct page_fault *fault)
{
	add_hex(line, fault->major ? "major page fault at " : "minor page fault at ",
		fault->address);
	if (!fault->mapping)
		return;
	buffer_add_text(line, " in ");
	text_add_name(line, fault->mapping);
	if (page_fault_is_in_file(fault))
		add_hex(line, "+", fault->offset);
}

void text_add_activity(struct buffer *line, const struct trace_format *format,
		       const struct event *event)
{
	struct frame code;

	if (event->kind == EVENT_MARKER) {
		add_marker(line, format, event);
		return;
	}
	buffer_add_text(line, "--- ");
	if (event->kind == EVENT_PAGE_FAULT)
		add_fault(line, &event->fault);
	else
		buffer_add_text(line, "cpu sample");
	if (format_running_code(format, event, &code)) {
		buffer_add_text(line, event->kind == EVENT_PAGE_FAULT ? " by " : " in ");
		text_add_frame(line, &code);
	}
	buffer_add_text(line, " ---");
}
