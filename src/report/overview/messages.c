#include "report/overview/messages.h"

#include "base/clock.h"
#include "base/memory.h"

#include <ctype.h>

#define KEPT_SIZE 4096
/* What came before a pause this long is about something else. */
#define PAUSE_NS NS_PER_SECOND
#define VECTOR_LIMIT 16
#define LINE_LIMIT 300

/* Without the sequences that colour it. */
static void add_plain(struct buffer *text, const char *data, size_t length)
{
	for (size_t i = 0; i < length; i++) {
		if (data[i] == '\33' && i + 1 < length && data[i + 1] == '[') {
			for (i += 2; i < length && !isalpha((unsigned char)data[i]);)
				i++;
		} else if (data[i]) {
			buffer_add_char(text, data[i]);
		}
	}
}

static void add_piece(struct messages *messages, struct source *source, remote_ptr address,
		      uint64_t length, uint32_t limit)
{
	char data[KEPT_SIZE];
	size_t wanted = min_u64(length, min_u64(limit, sizeof data));

	add_plain(&messages->text, data, wanted ? source->read(source, address, data, wanted) : 0);
	if (length > wanted && wanted)
		buffer_add_text(&messages->text, "...\n");
}

void messages_add(struct messages *messages, const struct event *entry, uint32_t limit)
{
	const uint64_t *args = entry->call->args;
	size_t word = abi_word_size(entry->call->abi);
	struct buffer *text = &messages->text;

	if (entry->monotonic_ns > messages->latest_ns + PAUSE_NS) {
		messages->dropped += text->length;
		text->length = 0;
	}
	messages->latest_ns = entry->monotonic_ns;
	if (call_has(entry->call, CALL_BUFFER))
		add_piece(messages, entry->source, args[1], args[2], limit);
	for (uint64_t i = 0; call_has(entry->call, CALL_VECTOR) &&
			     i < min_u64(args[2], min_u64(limit, VECTOR_LIMIT));
	     i++)
		add_piece(messages, entry->source,
			  source_read_word(entry->source, args[1] + 2 * i * word, word),
			  source_read_word(entry->source, args[1] + (2 * i + 1) * word, word),
			  limit);
	if (text->length > 2 * (size_t)KEPT_SIZE) {
		size_t excess = text->length - KEPT_SIZE;

		memmove(text->data, text->data + excess, KEPT_SIZE);
		text->length = KEPT_SIZE;
		messages->dropped += excess;
	}
}

static const char *text_from(struct messages *messages, uint64_t position)
{
	return buffer_string(&messages->text) + (position - min_u64(position, messages->dropped));
}

static bool is_in_word(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character == '-';
}

const char *messages_find(struct messages *messages, uint64_t position, const char *word)
{
	const char *text = text_from(messages, position);
	bool is_plain = !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")];

	for (const char *at = text; *word && (at = strcasestr(at, word)); at++) {
		const char *end = at + strlen(word);

		if ((at == text || !(is_in_word(at[-1]) || at[-1] == '.')) && !is_in_word(*end) &&
		    !(*end == '.' && is_in_word(end[1])) &&
		    !(is_plain && (at == text || at[-1] == ' ') && (*end == ' ' || *end == '\n')))
			return at;
	}
	return NULL;
}

static char *line_around(const struct messages *messages, const char *inside)
{
	const char *start = inside;

	while (start > messages->text.data && start[-1] != '\n')
		start--;
	start += strspn(start, " \t\r");
	return xstrndup(start, min_u64(strcspn(start, "\n"), LINE_LIMIT));
}

static const char *find_first(const char *text, const char *const *words)
{
	const char *first = NULL;

	for (; *words; words++) {
		const char *at = strcasestr(text, *words);

		first = at && (!first || at < first) ? at : first;
	}
	return first;
}

/* Compilers and interpreters name the root of a trouble first, and its consequences after it. */
char *messages_choose(struct messages *messages, uint64_t position, const char *mention,
		      bool *is_complaint)
{
	static const char *const verdicts[] = {"error:", "fatal:", "exception:", "panic:", NULL};
	static const char *const complaints[] = {
		"cannot",    "can't",  "could not", "couldn't", "unable",  "not found",
		"no such",   "denied", "refused",   "failed",   "missing", "invalid",
		"undefined", "error",  "err!",      "***",      NULL};
	const char *text = text_from(messages, position), *end = text + strlen(text);
	AUTO_FREE char *mentioning = mention ? line_around(messages, mention) : NULL;
	const char *chosen = mentioning && (find_first(mentioning, verdicts) ||
					    find_first(mentioning, complaints))
				     ? mention
				     : find_first(text, verdicts);

	chosen = chosen ? chosen : find_first(text, complaints);
	*is_complaint = chosen;
	while (end > text && isspace((unsigned char)end[-1]))
		end--;
	return chosen || end > text ? line_around(messages, chosen ? chosen : end - 1) : NULL;
}
