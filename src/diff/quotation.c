#include "diff/quotation.h"

#include "emit/json.h"
#include "emit/text.h"
#include "report/json_events.h"
#include "report/json_members.h"
#include "report/result_text.h"

void quotation_init(struct quotation *quotation, const struct quoting *quoting)
{
	struct buffer *text = &quotation->text;

	*quotation = (struct quotation){0};
	quotation->decoder =
		decoder_new(quoting->as_json ? json_emitter_new(text)
					     : text_emitter_new(text, &quoting->format->style));
}

void quotation_release(struct quotation *quotation)
{
	decoder_free(quotation->decoder);
	buffer_release(&quotation->text);
	buffer_release(&quotation->stack);
}

void quotation_begin(struct quotation *quotation, struct quoting *quoting,
		     const struct event *entry)
{
	const struct trace_format *format = quoting->format;
	const struct stack *stack = format->stacks ? entry->source->stack(entry->source) : NULL;
	struct buffer *text = &quotation->text;

	text->length = quotation->stack.length = 0;
	quotation->is_finished = false;
	if (quoting->as_json) {
		json_begin_event(text, format, "syscall", entry);
		json_add_call_identity(text, format, entry);
	} else {
		if (format->decode.pid_details & PID_DETAIL_NAME)
			thread_identity_update(&quotation->identity, entry);
		quotation->identity.call_number = entry->call->number;
		line_prefix_add(&quoting->prefix, text, entry, &quotation->identity);
		format_call_name(text, entry->call->syscall, entry->call->number);
		buffer_add_char(text, '(');
	}
	quotation->options = format_options_for(format, entry->call);
	decode_entry(quotation->decoder, entry, &quotation->options);
	if (stack && quoting->as_json)
		json_add_stack(&quotation->stack, stack, format->stack_detail);
	else if (stack)
		stack_lines_add(&quoting->stack_lines, &quotation->stack, stack);
}

struct bytes quotation_finish(struct quotation *quotation, const struct quoting *quoting,
			      const struct event *exit)
{
	struct buffer *text = &quotation->text;

	if (quotation->is_finished)
		return buffer_bytes(text);
	quotation->is_finished = true;
	if (quoting->as_json) {
		json_add_call_outcome(text, quoting->format, quotation->decoder, exit);
	} else {
		decode_exit(quotation->decoder, exit);
		text_add_result(text, quoting->format, quotation->decoder, exit);
		buffer_add_char(text, '\n');
	}
	buffer_add(text, quotation->stack.data, quotation->stack.length);
	buffer_add_text(text, quoting->as_json ? "}" : "");
	return buffer_bytes(text);
}
