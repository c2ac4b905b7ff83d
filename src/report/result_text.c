#include "report/result_text.h"

#include "emit/spelling.h"
#include "report/additions.h"
#include "report/line_prefix.h"

#define REMARK PLAIN " " RESULT

static void add_tampering(struct buffer *line, const struct palette *palette, unsigned tampered)
{
	if ((tampered & TAMPERED_MEMORY) && (tampered & TAMPERED_RESULT))
		add_marked(line, palette, REMARK "(INJECTED: args, retval)");
	else if (tampered & TAMPERED_MEMORY)
		add_marked(line, palette, REMARK "(INJECTED: args)");
	else if (tampered & TAMPERED_RESULT)
		add_marked(line, palette, REMARK "(INJECTED)");
	if (tampered & TAMPERED_TIME)
		add_marked(line, palette, REMARK "(DELAYED)");
}

void text_add_result(struct buffer *line, const struct trace_format *format,
		     const struct palette *palette, struct decoder *decoder,
		     const struct event *event)
{
	const struct call *call = event->call;

	add_marked(line, palette, PUNCTUATION ")" PLAIN " ");
	size_t length = visible_length(buffer_bytes(line), palette);
	if (length < format->result_column)
		buffer_add_repeated(line, ' ', format->result_column - length);
	add_marked(line, palette, PUNCTUATION "=" PLAIN REMARK);
	if (call->state == CALL_RETURNED) {
		decode_result(decoder, event);
		add_tampering(line, palette, call->tampered);
	} else {
		add_marked(line, palette,
			   call->state == CALL_UNAVAILABLE ? "?" REMARK "<unavailable>" : "?");
	}
	if (call->lock || call->schedule) {
		add_marked(line, palette, COMMENT);
		describe_call_notes(text_fields(line), format, event);
	}
	if (format->duration.shown && call->state == CALL_RETURNED) {
		add_marked(line, palette, REMARK BETWEEN("<"));
		spell_seconds(line, call->wall_ns, 0, format->duration.digits);
		add_marked(line, palette, BETWEEN(">"));
	}
	add_marked(line, palette, PLAIN);
}
