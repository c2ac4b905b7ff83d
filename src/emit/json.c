/* doc/json.md gives the format. Whatever a decoder emits, the output is valid JSON. */
#include "emit/json.h"

#include "abi/names.h"
#include "base/memory.h"
#include "emit/emitter.h"
#include "emit/spelling.h"

/* Beyond this, readers that hold numbers as doubles round them. */
#define LARGEST_EXACT_NUMBER (UINT64_C(1) << 53)

enum form {
	FORM_OBJECT,
	FORM_ARRAY,
	FORM_NAMES,       /* An array in which numbers are strings too. */
	FORM_STRING,      /* Everything inside is joined. */
	FORM_TRANSPARENT, /* Only what is inside. */
	FORM_DROPPED,
};

static const uint8_t forms[GROUP_COUNT] = {
	[GROUP_ARGUMENTS] = FORM_OBJECT,
	[GROUP_STRUCT] = FORM_OBJECT,
	[GROUP_MACRO] = FORM_OBJECT,
	[GROUP_ARRAY] = FORM_ARRAY,
	[GROUP_SET] = FORM_NAMES,
	[GROUP_COMPLEMENT] = FORM_NAMES,
	[GROUP_FLAGS] = FORM_NAMES,
	[GROUP_WORD] = FORM_STRING,
	[GROUP_REFERENCE] = FORM_TRANSPARENT,
	[GROUP_CONVERSION] = FORM_TRANSPARENT,
	[GROUP_PHRASE] = FORM_TRANSPARENT,
	[GROUP_SPELLING] = FORM_DROPPED,
	[GROUP_NOTE] = FORM_STRING,
	[GROUP_HINT] = FORM_DROPPED,
	[GROUP_DETAIL] = FORM_STRING,
	[GROUP_CONTEXT] = FORM_STRING,
	[GROUP_RESULT_NOTE] = FORM_OBJECT,
	[GROUP_PREFACE] = FORM_DROPPED,
};

/* An object or array that is open. */
struct container {
	uint8_t group;
	bool has_members;
	bool is_truncated;
	remote_ptr fault;
	size_t start; /* Where a result note begins, to take it back if it stays empty. */
	unsigned transparent_depth;
	unsigned unnamed_count;
	const char *next_key;

	/* The latest member, to which annotations belong. */
	const char *key;
	unsigned key_number; /* Tells members without a name apart. */
	size_t element_start;
	bool is_wrapped;
	bool is_after;     /* Annotations now belong to its changed value. */
	bool awaits_value; /* A key has been written. */
};

struct json_emitter {
	struct emitter emitter;
	struct buffer *output;
	unsigned string_depth;  /* Groups open since a FORM_STRING began. */
	unsigned dropped_depth; /* The same for FORM_DROPPED. */
	unsigned depth;
	struct container containers[GROUP_DEPTH_LIMIT];
};

static struct json_emitter *json_of(struct emitter *out)
{
	return CONTAINER_OF(out, struct json_emitter, emitter);
}

static struct container *innermost(struct json_emitter *json)
{
	return &json->containers[json->depth];
}

static bool is_object(const struct container *container)
{
	return forms[container->group] == FORM_OBJECT;
}

/* Whether values become members here, and not part of a string or nothing. */
static bool takes_members(const struct json_emitter *json)
{
	return !json->string_depth && !json->dropped_depth;
}

static void settle_value(struct json_emitter *json)
{
	if (innermost(json)->awaits_value)
		buffer_add_text(json->output, "null");
	innermost(json)->awaits_value = false;
}

static void finish_member(struct json_emitter *json)
{
	struct container *container = innermost(json);

	settle_value(json);
	if (container->is_wrapped)
		buffer_add_char(json->output, '}');
	container->is_wrapped = container->is_after = false;
}

/* Writes KEY[_after][_SUFFIX], where a wrapped element has no KEY. */
static void add_key(struct json_emitter *json, const char *suffix)
{
	const struct container *container = innermost(json);
	const char *parts[] = {container->key, container->is_after ? "after" : NULL, suffix};
	char before = '"';

	for (size_t i = 0; i < ARRAY_LENGTH(parts); i++) {
		if (!parts[i])
			continue;
		buffer_add_char(json->output, before);
		buffer_add_text(json->output, parts[i]);
		if (i == 0 && container->key_number > 1)
			buffer_add_unsigned(json->output, container->key_number);
		before = '_';
	}
	buffer_add(json->output, "\":", 2);
}

static void begin_value(struct json_emitter *json)
{
	struct container *container = innermost(json);

	if (container->awaits_value && !container->next_key) {
		container->awaits_value = false;
		return;
	}
	finish_member(json);
	if (container->has_members)
		buffer_add_char(json->output, ',');
	container->has_members = true;
	container->element_start = json->output->length;
	if (is_object(container)) {
		container->key = container->next_key ? container->next_key : "value";
		container->key_number = container->next_key ? 0 : ++container->unnamed_count;
		add_key(json, NULL);
	}
	container->next_key = NULL;
}

static void wrap_element(struct json_emitter *json)
{
	static const char opening[] = "{\"value\":";
	struct buffer *output = json->output;
	size_t start = min_u64(innermost(json)->element_start, output->length);
	size_t length = sizeof opening - 1;

	buffer_reserve(output, length);
	memmove(output->data + start + length, output->data + start, output->length - start);
	memcpy(output->data + start, opening, length);
	output->length += length;
	innermost(json)->is_wrapped = true;
}

/* Writes the key for something that is said of the latest member. */
static void begin_annotation(struct json_emitter *json, const char *suffix, bool is_change)
{
	struct container *container = innermost(json);

	if (is_object(container) ? !container->key : !container->has_members) {
		begin_value(json);
		container->awaits_value = true;
	}
	settle_value(json);
	if (!is_object(container) && !container->is_wrapped)
		wrap_element(json);
	container->is_after |= is_change;
	buffer_add_char(json->output, ',');
	add_key(json, suffix);
}

static void annotate_true(struct json_emitter *json, const char *suffix)
{
	begin_annotation(json, suffix, false);
	buffer_add_text(json->output, "true");
}

static void add_quoted_number(struct buffer *output, uint64_t value, enum number_style style,
			      unsigned digits)
{
	buffer_add_char(output, '"');
	spell_number(output, value, style, digits);
	buffer_add_char(output, '"');
}

void json_add_integer(struct buffer *output, uint64_t value, bool is_signed)
{
	bool is_negative = is_signed && (int64_t)value < 0;
	enum number_style decimal = is_negative ? NUMBER_SIGNED : NUMBER_UNSIGNED;

	if ((is_negative ? 0 - value : value) < LARGEST_EXACT_NUMBER)
		spell_number(output, value, decimal, 0);
	else
		add_quoted_number(output, value, decimal, 0);
}

static void annotate_address(struct json_emitter *json, const char *suffix, remote_ptr address)
{
	begin_annotation(json, suffix, false);
	add_quoted_number(json->output, address, NUMBER_HEX, 0);
}

static void json_key(struct emitter *out, const char *name, UNUSED bool labeled)
{
	struct json_emitter *json = json_of(out);

	if (takes_members(json))
		innermost(json)->next_key = name;
}

static void json_begin(struct emitter *out, enum group group, const char *label)
{
	struct json_emitter *json = json_of(out);
	enum form form = forms[group];
	size_t start = json->output->length;

	if (json->dropped_depth || form == FORM_DROPPED || json->depth + 1 == GROUP_DEPTH_LIMIT) {
		json->dropped_depth++;
		return;
	}
	if (json->string_depth) {
		if (is_detail(group) || group == GROUP_NOTE)
			buffer_add_char(json->output, ' ');
		json->string_depth++;
		return;
	}
	if (form == FORM_TRANSPARENT || (group == GROUP_FLAGS && innermost(json)->group == group)) {
		innermost(json)->transparent_depth++;
		return;
	}

	if (group == GROUP_NOTE || group == GROUP_RESULT_NOTE || is_detail(group))
		begin_annotation(json, label ? label : "note", false);
	else
		begin_value(json);
	if (form == FORM_STRING) {
		buffer_add_char(json->output, '"');
		json->string_depth = 1;
		return;
	}
	buffer_add_char(json->output, form == FORM_OBJECT ? '{' : '[');
	json->containers[++json->depth] =
		(struct container){.group = (uint8_t)group, .start = start};
}

static void close_container(struct json_emitter *json)
{
	finish_member(json);

	const struct container *closed = &json->containers[json->depth--];
	if (closed->group == GROUP_RESULT_NOTE && !closed->has_members) {
		json->output->length = closed->start;
		return;
	}
	buffer_add_char(json->output, is_object(closed) ? '}' : ']');
	if (closed->group == GROUP_COMPLEMENT)
		annotate_true(json, "inverted");
	if (closed->is_truncated)
		annotate_true(json, "truncated");
	if (closed->fault)
		annotate_address(json, "fault", closed->fault);
}

static void json_end(struct emitter *out)
{
	struct json_emitter *json = json_of(out);

	if (json->dropped_depth) {
		json->dropped_depth--;
	} else if (json->string_depth) {
		if (!--json->string_depth)
			buffer_add_char(json->output, '"');
	} else if (innermost(json)->transparent_depth) {
		innermost(json)->transparent_depth--;
	} else if (json->depth) {
		close_container(json);
	}
}

static void json_number(struct emitter *out, uint64_t value, enum number_style style,
			unsigned digits)
{
	struct json_emitter *json = json_of(out);

	if (json->dropped_depth)
		return;
	if (json->string_depth) {
		spell_number(json->output, value, style, digits);
		return;
	}
	begin_value(json);
	if (forms[innermost(json)->group] == FORM_NAMES) {
		add_quoted_number(json->output, value, style, digits);
		return;
	}
	json_add_integer(json->output, value, style == NUMBER_SIGNED);
}

static void json_meaning(struct emitter *out, uint64_t value, enum number_style style)
{
	json_number(out, value, style, 0);
}

static void json_string(struct emitter *out, struct bytes text, unsigned flags)
{
	struct json_emitter *json = json_of(out);

	if (json->dropped_depth)
		return;
	if (json->string_depth) {
		json_add_characters(json->output, text);
		return;
	}
	begin_value(json);
	json_add_string(json->output, text);
	if (flags & STRING_ABSTRACT)
		annotate_true(json, "abstract");
	if (flags & STRING_CUT)
		annotate_true(json, "truncated");
}

static void json_symbol(struct emitter *out, const char *name, UNUSED bool is_constant)
{
	json_string(out, (struct bytes){(const uint8_t *)name, strlen(name)}, 0);
}

static void json_decoration(struct emitter *out, const char *text)
{
	for (; json_of(out)->string_depth && *text; text++) {
		if (!is_color_mark(*text))
			json_string(out, (struct bytes){(const uint8_t *)text, 1}, 0);
	}
}

static void json_span(UNUSED struct emitter *out, UNUSED enum color_span span)
{
}

static void json_address(struct emitter *out, remote_ptr address, enum address_role role)
{
	struct json_emitter *json = json_of(out);

	if (!takes_members(json)) {
		json_number(out, address, NUMBER_HEX, 0);
		return;
	}
	if (role == ADDRESS_FAULT) {
		innermost(json)->is_truncated = true;
		innermost(json)->fault = address;
		return;
	}
	begin_value(json);
	if (address && role == ADDRESS_VALUE) {
		add_quoted_number(json->output, address, NUMBER_HEX, 0);
		return;
	}
	buffer_add_text(json->output, "null");
	if (address)
		annotate_address(json, "address", address);
}

static void json_mark(struct emitter *out, enum mark mark)
{
	struct json_emitter *json = json_of(out);

	if (!takes_members(json))
		return;
	switch (mark) {
	case MARK_MORE:
	case MARK_UNREADABLE:
		innermost(json)->is_truncated = true;
		break;
	case MARK_CHANGED:
		begin_annotation(json, NULL, true);
		innermost(json)->awaits_value = true;
		break;
	case MARK_DELETED:
		annotate_true(json, "deleted");
		break;
	case MARK_SEPARATED:
	case MARK_ANNOUNCED:
		break;
	}
}

static void json_error(struct emitter *out, int error)
{
	struct buffer *output = json_of(out)->output;
	const char *name = errno_name((uint64_t)error);

	buffer_add_text(output, errno_means_restart(error) ? ",\"ret\":null" : ",\"ret\":-1");
	buffer_add_text(output, ",\"errno\":\"");
	if (name)
		buffer_add_text(output, name);
	else
		buffer_add_signed(output, error);
	buffer_add_char(output, '"');
}

static void json_reset(struct emitter *out, bool tidy)
{
	struct json_emitter *json = json_of(out);

	while (tidy && (json->depth || !takes_members(json)))
		json_end(out);
	json->depth = json->string_depth = json->dropped_depth = 0;
	/* The owner's object, which has members already. */
	json->containers[0] = (struct container){.group = GROUP_STRUCT, .has_members = true};
}

static const struct emitter_operations json_operations = {
	.key = json_key,
	.begin = json_begin,
	.end = json_end,
	.number = json_number,
	.symbol = json_symbol,
	.string = json_string,
	.address = json_address,
	.span = json_span,
	.mark = json_mark,
	.decoration = json_decoration,
	.meaning = json_meaning,
	.error = json_error,
	.reset = json_reset,
};

struct emitter *json_emitter_new(struct buffer *output)
{
	struct json_emitter *json = xcalloc(1, sizeof *json);

	json->emitter.operations = &json_operations;
	json->emitter.prefers_fields = true;
	json->output = output;
	json_reset(&json->emitter, false);
	return &json->emitter;
}
