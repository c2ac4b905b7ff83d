#include "report/trace/grep.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "report/trace/sinks.h"

#include <stdlib.h>

#define KEPT_BYTES_LIMIT (64 << 20)

struct search {
	struct sink sink;
	const struct grep_options *options;
	struct trace_format plain_format;
	struct output plain, styled;
	struct output *shown; /* One of those two, or NULL. */
	struct output *output;
	bool as_json;

	struct buffer *kept; /* A ring of the latest that were not shown. */
	size_t first_kept, kept_count, kept_bytes;
	size_t owed; /* Of the context after a match. */
	bool has_matched, has_gap, is_match;
};

static struct search *search_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct search, sink);
}

/* "^" matches before and after the pid and the times. */
static bool matches(struct search *search)
{
	const char *text = buffer_string(&search->plain.pending);
	size_t prefix = min_u64(search->plain.last_prefix_length, search->plain.pending.length);

	for (size_t i = 0; i < search->options->count; i++) {
		const regex_t *pattern = &search->options->patterns[i];

		if (regexec(pattern, text, 0, NULL, 0) == 0 ||
		    (prefix && search->options->has_anchor &&
		     regexec(pattern, text + prefix, 0, NULL, 0) == 0))
			return true;
	}
	return false;
}

static struct buffer *take_oldest(struct search *search)
{
	struct buffer *oldest = &search->kept[search->first_kept];

	search->first_kept = (search->first_kept + 1) % (search->options->before + 1);
	search->kept_count--;
	search->kept_bytes -= oldest->length;
	return oldest;
}

static void keep(struct search *search, struct buffer *text)
{
	size_t place = (search->first_kept + search->kept_count++) % (search->options->before + 1);

	search->kept_bytes += text->length;
	SWAP(search->kept[place], *text);
	while (search->kept_count > search->options->before ||
	       search->kept_bytes > KEPT_BYTES_LIMIT) {
		struct buffer *dropped = take_oldest(search);

		if (dropped->capacity > KEPT_BYTES_LIMIT / CONTEXT_LIMIT) {
			buffer_release(dropped);
			*dropped = (struct buffer){0};
		}
		search->has_gap = true;
	}
}

static void show(struct search *search, const struct buffer *text)
{
	struct buffer *pending = &search->output->pending;

	if (search->has_gap && search->has_matched && !search->as_json &&
	    search->options->before + search->options->after)
		buffer_add_text(pending, "--\n");
	search->has_gap = false;
	while (search->kept_count) {
		const struct buffer *earlier = take_oldest(search);

		buffer_add(pending, earlier->data, earlier->length);
	}
	buffer_add(pending, text->data, text->length);
	output_commit(search->output);
}

static void take_text(struct search *search, bool is_loss)
{
	struct buffer *text = search->shown ? &search->shown->pending : NULL;

	search->is_match = search->plain.pending.length && matches(search);
	if (text && text->length && is_loss) {
		/* What was lost might have matched. */
		buffer_add(&search->output->pending, text->data, text->length);
	} else if (text && text->length && (search->is_match || search->owed)) {
		search->owed = search->is_match ? search->options->after : search->owed - 1;
		show(search, text);
	} else if (text && text->length) {
		keep(search, text);
	}
	search->has_matched |= search->is_match;
	search->plain.pending.length = search->styled.pending.length = 0;
}

static void accept_event(struct sink *sink, const struct event *event)
{
	/* The text of a call that is still running comes with the detach, and its JSON before. */
	if (event->kind == EVENT_CALL_EXIT && !search_of(sink)->plain.pending.length) {
		search_of(sink)->is_match = false;
		return;
	}
	take_text(search_of(sink), event->kind == EVENT_LOSS);
	search_of(sink)->is_match |= event->kind == EVENT_LOSS || event->kind == EVENT_ATTACHED;
}

static bool admits(struct sink *sink)
{
	return search_of(sink)->is_match;
}

static void flush_search(struct sink *sink)
{
	output_flush(search_of(sink)->output);
}

static bool finish_search(struct sink *sink)
{
	struct search *search = search_of(sink);

	output_flush(search->output);
	if (!search->has_matched)
		say("--grep: nothing matched; it sees the first %u bytes of each string, and -s "
		    "shows more",
		    search->plain_format.decode.string_limit);
	for (size_t i = 0; i <= search->options->before; i++)
		buffer_release(&search->kept[i]);
	free(search->kept);
	buffer_release(&search->plain.pending);
	buffer_release(&search->styled.pending);
	free(search);
	return true;
}

void grep_add(struct dispatcher *sinks, const struct grep_options *options,
	      const struct trace_format *format, bool shows_trace, bool as_json,
	      struct output *output)
{
	struct search *search = xcalloc(1, sizeof *search);

	*search = (struct search){.sink = {.accept = accept_event,
					   .admits = admits,
					   .flush = flush_search,
					   .finish = finish_search,
					   .needs = NEEDS_OPERATIONS},
				  .options = options,
				  .plain_format = *format,
				  .plain.is_never_written = true,
				  .styled.is_never_written = true,
				  .output = output,
				  .as_json = as_json,
				  .kept = xcalloc(options->before + 1, sizeof(struct buffer))};
	search->plain_format.palette = NULL;
	dispatcher_add(sinks, trace_lines_new(&search->plain_format, &search->plain));
	if (shows_trace && (as_json || format->palette)) {
		search->shown = &search->styled;
		dispatcher_add(sinks,
			       (as_json ? json_lines_new : trace_lines_new)(format, search->shown));
	} else if (shows_trace) {
		search->shown = &search->plain;
	}
	dispatcher_add(sinks, &search->sink);
}
