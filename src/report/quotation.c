#include "report/quotation.h"

#include "emit/json.h"
#include "emit/text.h"
#include "report/json_events.h"
#include "report/result_text.h"

struct quoting quoting_new(const struct trace_format *format, bool as_json)
{
	return (struct quoting){format,
				as_json,
				{.format = format, .formatted_second = -1},
				{.detail = format->stack_detail}};
}

void quotation_begin(struct quotation *quotation, const struct quoting *quoting,
		     const struct event *entry)
{
	struct buffer *text = &quotation->text;

	if (!quotation->decoder)
		quotation->decoder = decoder_new(
			quoting->as_json ? json_emitter_new(text)
					 : text_emitter_new(text, &quoting->format->style));
	text->length = 0;
	quotation->is_finished = false;
	quotation->entry = *entry;
	quotation->identity = entry->thread->identity;
	quotation->options = format_options_for(quoting->format, entry->call);
	quotation->arguments_complete =
		decode_entry(quotation->decoder, entry, &quotation->options);
	stack_keep(&quotation->stack, format_stack_of(quoting->format, entry));
}

static void add_head(struct quotation *quotation, struct quoting *quoting, const struct call *call)
{
	AUTO_BUFFER struct buffer arguments = quotation->text;
	struct buffer *text = &quotation->text;

	*text = (struct buffer){0};
	quotation->entry.call = call;
	if (quoting->as_json) {
		json_add_origin(text, quoting->format, &quotation->entry, &quotation->identity);
		json_add_call_identity(text, quoting->format, &quotation->entry);
	} else {
		line_prefix_add(&quoting->prefix, text, &quotation->entry, &quotation->identity);
		format_call_title(text, call);
		buffer_add_char(text, '(');
	}
	buffer_add(text, arguments.data, arguments.length);
}

struct bytes quotation_finish(struct quotation *quotation, struct quoting *quoting,
			      const struct event *exit)
{
	struct fields out = {&quotation->text, quoting->as_json};
	bool has_returned = exit->call->state == CALL_RETURNED;

	if (quotation->is_finished)
		return buffer_bytes(out.to);
	quotation->is_finished = true;
	/* JSON's emitter remembers offsets, so the head comes after it has closed the arguments. */
	decode_exit(quotation->decoder, exit);
	add_head(quotation, quoting, exit->call);
	if (!has_returned && !quotation->arguments_complete)
		fields_words(out, " <unfinished ...>");
	if (out.as_json)
		json_add_call_outcome(out.to, quoting->format, quotation->decoder, exit);
	else
		text_add_result(out.to, quoting->format, NULL, quotation->decoder, exit);
	if (!has_returned)
		field_seconds(out, "duration_ns", " <", exit->call->wall_ns,
			      quoting->format->duration.digits);
	fields_words(out, has_returned ? "\n" : ">\n");
	describe_stack(out, &quoting->stack_lines, quotation->stack.known);
	return buffer_bytes(out.to);
}

void quotation_release(struct quotation *quotation)
{
	decoder_free(quotation->decoder);
	buffer_release(&quotation->text);
	buffer_release(&quotation->stack.frames);
}
