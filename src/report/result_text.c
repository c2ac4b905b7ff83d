#include "report/result_text.h"

#include "emit/spelling.h"
#include "report/additions.h"
#include "report/line_prefix.h"

static void add_tampering(struct buffer *line, unsigned tampered)
{
	if ((tampered & TAMPERED_MEMORY) && (tampered & TAMPERED_RESULT))
		buffer_add_text(line, " (INJECTED: args, retval)");
	else if (tampered & TAMPERED_MEMORY)
		buffer_add_text(line, " (INJECTED: args)");
	else if (tampered & TAMPERED_RESULT)
		buffer_add_text(line, " (INJECTED)");
	if (tampered & TAMPERED_TIME)
		buffer_add_text(line, " (DELAYED)");
}

void text_add_result(struct buffer *line, const struct trace_format *format,
		     struct decoder *decoder, const struct event *event)
{
	const struct call *call = event->call;

	buffer_add_text(line, ") ");
	if (line->length < format->result_column)
		buffer_add_repeated(line, ' ', format->result_column - line->length);
	buffer_add_text(line, "= ");
	if (call->state != CALL_RETURNED) {
		buffer_add_text(line, call->state == CALL_UNAVAILABLE ? "? <unavailable>" : "?");
		describe_call_notes(text_fields(line), format, event);
		return;
	}
	decode_result(decoder, event);
	add_tampering(line, call->tampered);
	if (call->lock || call->schedule)
		describe_call_notes(text_fields(line), format, event);
	if (format->duration.shown) {
		buffer_add_text(line, " <");
		spell_seconds(line, call->wall_ns, 0, format->duration.digits);
		buffer_add_char(line, '>');
	}
}
