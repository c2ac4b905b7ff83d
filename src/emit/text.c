#include "emit/text.h"

#include "abi/names.h"
#include "base/memory.h"
#include "emit/color.h"
#include "emit/emitter.h"
#include "emit/spelling.h"

#define COMMA BETWEEN(", ")
#define EQUALS BETWEEN("=")

struct punctuation {
	const char *open;
	const char *separator;
	const char *close;
	const char *after_key; /* NULL where keys are not shown. */
	bool shows_label;
	bool is_attached; /* It adds to the value before it, so no separator comes first. */
};

static const struct punctuation punctuations[GROUP_COUNT] = {
	[GROUP_ARGUMENTS] = {"", COMMA, "", .after_key = EQUALS},
	[GROUP_STRUCT] = {BETWEEN("{"), COMMA, BETWEEN("}"), .after_key = EQUALS},
	[GROUP_MACRO] = {OPEN_MACRO, COMMA, CLOSE_MACRO, .shows_label = true},
	[GROUP_ARRAY] = {BETWEEN("["), COMMA, BETWEEN("]"), .after_key = EQUALS},
	[GROUP_SET] = {BETWEEN("["), BETWEEN(" "), BETWEEN("]"), .after_key = NULL},
	[GROUP_COMPLEMENT] = {"~" BETWEEN("["), BETWEEN(" "), BETWEEN("]"), .after_key = NULL},
	[GROUP_FLAGS] = {"", BETWEEN("|"), "", .after_key = NULL},
	[GROUP_WORD] = {"", "", "", .after_key = NULL},
	[GROUP_REFERENCE] = {BETWEEN("["), COMMA, BETWEEN("]"), .after_key = NULL},
	[GROUP_CONVERSION] = {OPEN_MACRO, COMMA, CLOSE_MACRO, .shows_label = true},
	[GROUP_PHRASE] = {"", "", "", .after_key = NULL},
	[GROUP_SPELLING] = {"", "", "", .after_key = NULL},
	[GROUP_NOTE] = {COMMENT " /* ", "", COMMENT " */" VALUE, .is_attached = true},
	[GROUP_HINT] = {COMMENT " /* ", "", COMMENT " */" VALUE, .is_attached = true},
	[GROUP_DETAIL] = {BETWEEN("<"), "", BETWEEN(">"), .is_attached = true},
	[GROUP_CONTEXT] = {" " BETWEEN("["), "", BETWEEN("]"), .is_attached = true},
	[GROUP_RESULT_NOTE] = {PLAIN " " RESULT "(", ", ", ")", .after_key = " ",
			       .is_attached = true},
	[GROUP_PREFACE] = {"/* ", "", " */ ", .after_key = NULL},
};

struct level {
	uint8_t group;
	bool has_elements;
};

struct text_emitter {
	struct emitter emitter;
	struct buffer *output;
	struct emit_style style;
	bool separated; /* The next value's separator has been written. */
	bool is_key_announced;
	unsigned details_open;
	unsigned spans_open; /* Inside one, marks are dropped. */
	bool span_is_constant;
	unsigned depth;
	unsigned excess_depth;
	struct level levels[GROUP_DEPTH_LIMIT];
};

static struct text_emitter *text_of(struct emitter *out)
{
	return CONTAINER_OF(out, struct text_emitter, emitter);
}

static void punctuate(struct text_emitter *text, const char *marked)
{
	add_marked(text->output, text->spans_open ? NULL : text->style.palette, marked);
}

static void separate(struct text_emitter *text)
{
	struct level *level = &text->levels[text->depth];

	if (text->separated)
		text->separated = false;
	else if (level->has_elements)
		punctuate(text, punctuations[level->group].separator);
	else if (level->group == GROUP_RESULT_NOTE) /* It is one span, from after this. */
		add_marked(text->output, text->style.palette, punctuations[level->group].open);
	level->has_elements = true;
}

static void text_key(struct emitter *out, const char *name, bool labeled)
{
	struct text_emitter *text = text_of(out);
	enum group group = text->levels[text->depth].group;

	if (text->is_key_announced) {
		text->is_key_announced = false;
		return;
	}
	if (!labeled || !punctuations[group].after_key ||
	    (group == GROUP_ARGUMENTS && !text->style.argument_names))
		return;
	separate(text);
	punctuate(text, ARGUMENT_NAME);
	buffer_add_text(text->output, name);
	punctuate(text, punctuations[group].after_key);
	text->separated = true;
}

static void text_begin(struct emitter *out, enum group group, const char *label)
{
	struct text_emitter *text = text_of(out);
	const struct punctuation *punctuation = &punctuations[group];

	if (text->depth + 1 == GROUP_DEPTH_LIMIT) {
		text->excess_depth++;
		return;
	}
	if (!punctuation->is_attached)
		separate(text);
	if (label && punctuation->shows_label) {
		punctuate(text, MACRO);
		buffer_add_text(text->output, label);
	}
	if (group != GROUP_RESULT_NOTE)
		punctuate(text, punctuation->open);
	text->details_open += is_detail(group);
	text->spans_open += group == GROUP_RESULT_NOTE;
	text->levels[++text->depth] = (struct level){.group = (uint8_t)group};
}

static void text_end(struct emitter *out)
{
	struct text_emitter *text = text_of(out);

	if (text->excess_depth) {
		text->excess_depth--;
		return;
	}
	if (!text->depth)
		return;

	struct level level = text->levels[text->depth--];
	if (level.group != GROUP_RESULT_NOTE || level.has_elements)
		punctuate(text, punctuations[level.group].close);
	text->details_open -= is_detail(level.group);
	text->spans_open -= level.group == GROUP_RESULT_NOTE;
	text->separated = level.group == GROUP_PREFACE;
}

static void text_number(struct emitter *out, uint64_t value, enum number_style style,
			unsigned digits)
{
	struct text_emitter *text = text_of(out);

	separate(text);
	spell_number(text->output, value, style, digits);
}

static void text_word(struct emitter *out, const char *word)
{
	struct text_emitter *text = text_of(out);

	separate(text);
	buffer_add_text(text->output, word);
}

static void text_symbol(struct emitter *out, const char *name, bool is_constant)
{
	struct text_emitter *text = text_of(out);

	separate(text);
	if (is_constant)
		punctuate(text, CONSTANT_NAME);
	buffer_add_text(text->output, name);
	if (is_constant)
		punctuate(text, VALUE);
}

static void text_punctuation(struct emitter *out, const char *marked)
{
	separate(text_of(out));
	punctuate(text_of(out), marked);
}

static void text_string(struct emitter *out, struct bytes string, unsigned flags)
{
	struct text_emitter *text = text_of(out);
	enum string_style style = flags & STRING_HEX ? STRINGS_HEX : text->style.strings;

	if ((flags & (STRING_SOFT_NUL | STRING_CUT)) == STRING_SOFT_NUL && string.length &&
	    !string.data[string.length - 1] && !is_spelled_in_hex(string, style))
		string.length--;
	separate(text);
	if (text->details_open && !(flags & STRING_QUOTED)) {
		spell_string(text->output, string, style, true);
		return;
	}
	punctuate(text, flags & STRING_ABSTRACT ? "@\"" : "\"");
	spell_string(text->output, string, style, false);
	punctuate(text, flags & STRING_CUT ? "\"" BETWEEN("...") : "\"");
}

static void text_address(struct emitter *out, remote_ptr address, enum address_role role)
{
	if (role == ADDRESS_FAULT) {
		text_punctuation(out, BETWEEN("..."));
		text_begin(out, GROUP_HINT, NULL);
		text_number(out, address, NUMBER_HEX, 0);
		text_end(out);
	} else if (address) {
		text_number(out, address, NUMBER_HEX, 0);
	} else {
		text_word(out, "NULL");
	}
}

static void text_mark(struct emitter *out, enum mark mark)
{
	struct text_emitter *text = text_of(out);

	switch (mark) {
	case MARK_MORE:
		text_punctuation(out, BETWEEN("..."));
		break;
	case MARK_UNREADABLE:
		text_punctuation(out, ERROR "???" VALUE);
		break;
	case MARK_CHANGED:
		punctuate(text, BETWEEN(" => "));
		text->separated = true;
		break;
	case MARK_DELETED:
		buffer_add_text(text->output, "(deleted)");
		break;
	case MARK_SEPARATED:
	case MARK_ANNOUNCED:
		separate(text);
		text->separated = true;
		text->is_key_announced = mark == MARK_ANNOUNCED;
		break;
	}
}

static void text_span(struct emitter *out, enum color_span span)
{
	struct text_emitter *text = text_of(out);

	if (!text->style.palette)
		return;
	if (span == SPAN_END) {
		if (!--text->spans_open && text->span_is_constant)
			punctuate(text, VALUE);
		return;
	}
	separate(text);
	text->separated = true;
	if (!text->spans_open)
		text->span_is_constant = span == SPAN_CONSTANT;
	punctuate(text, span == SPAN_CONSTANT ? CONSTANT_NAME : "");
	text->spans_open++;
}

static void text_meaning(UNUSED struct emitter *out, UNUSED uint64_t value,
			 UNUSED enum number_style style)
{
}

static void text_error(struct emitter *out, int error)
{
	struct buffer *output = text_of(out)->output;
	const char *name = errno_name((uint64_t)error);

	punctuate(text_of(out),
		  errno_means_restart(error) ? "?" PLAIN " " ERROR : "-1" PLAIN " " ERROR);
	if (name) {
		buffer_add_text(output, name);
		punctuate(text_of(out), PLAIN " " ERROR "(");
		buffer_add_text(output, errno_message((uint64_t)error));
	} else {
		buffer_add_text(output, "(errno ");
		buffer_add_signed(output, error);
	}
	buffer_add_char(output, ')');
}

static void text_reset(struct emitter *out, UNUSED bool tidy)
{
	struct text_emitter *text = text_of(out);

	text->separated = text->is_key_announced = false;
	text->spans_open = text->details_open = text->depth = text->excess_depth = 0;
	text->levels[0] = (struct level){.group = GROUP_PHRASE};
}

static const struct emitter_operations text_operations = {
	.key = text_key,
	.begin = text_begin,
	.end = text_end,
	.number = text_number,
	.symbol = text_symbol,
	.string = text_string,
	.address = text_address,
	.span = text_span,
	.mark = text_mark,
	.decoration = text_punctuation,
	.meaning = text_meaning,
	.error = text_error,
	.reset = text_reset,
};

struct emitter *text_emitter_new(struct buffer *output, const struct emit_style *style)
{
	struct text_emitter *text = xcalloc(1, sizeof *text);

	text->emitter.operations = &text_operations;
	text->emitter.constants = style->constants;
	text->output = output;
	text->style = *style;
	text_reset(&text->emitter, false);
	return &text->emitter;
}
