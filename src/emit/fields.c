#include "emit/fields.h"

#include "emit/json.h"
#include "emit/spelling.h"

#include <stdarg.h>

void fields_begin_line(struct fields out, const char *type)
{
	if (out.as_json)
		buffer_add_char(out.to, '{');
	field_text(out, "type", JSON_ONLY, type);
}

void fields_end_line(struct fields out)
{
	buffer_add_text(out.to, out.as_json ? "}\n" : "\n");
}

void fields_open(struct fields out, const char *key, char bracket)
{
	if (field_begin(out, key, JSON_ONLY))
		buffer_add_char(out.to, bracket);
}

void fields_close(struct fields out, char bracket)
{
	if (out.as_json)
		buffer_add_char(out.to, bracket);
}

void fields_words(struct fields out, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	if (!out.as_json)
		buffer_vprintf(out.to, format, values);
	va_end(values);
}

bool field_begin(struct fields out, const char *key, const char *label)
{
	if (!out.as_json) {
		if (label)
			buffer_add_text(out.to, label);
		return label;
	}

	int last = out.to->length ? out.to->data[out.to->length - 1] : 0;
	if (last != '{' && last != '[')
		buffer_add_char(out.to, ',');
	if (key) {
		buffer_add_char(out.to, '"');
		buffer_add_text(out.to, key);
		buffer_add(out.to, "\":", 2);
	}
	return true;
}

static void add_integer(struct fields out, uint64_t value, bool is_signed)
{
	if (out.as_json)
		json_add_integer(out.to, value, is_signed);
	else
		spell_number(out.to, value, is_signed ? NUMBER_SIGNED : NUMBER_UNSIGNED, 0);
}

void field_number(struct fields out, const char *key, const char *label, uint64_t value)
{
	if (field_begin(out, key, label))
		add_integer(out, value, false);
}

void field_signed(struct fields out, const char *key, const char *label, int64_t value)
{
	if (field_begin(out, key, label))
		add_integer(out, (uint64_t)value, true);
}

void field_hex(struct fields out, const char *key, const char *label, uint64_t value)
{
	if (!field_begin(out, key, label))
		return;
	buffer_add_text(out.to, out.as_json ? "\"0x" : "0x");
	buffer_add_digits(out.to, value, 16, 0, '0');
	fields_close(out, '"');
}

void field_seconds(struct fields out, const char *key, const char *label, uint64_t ns,
		   unsigned digits)
{
	if (out.as_json)
		field_number(out, key, label, ns);
	else if (field_begin(out, key, label))
		spell_seconds(out.to, ns, 0, digits);
}

void field_text(struct fields out, const char *key, const char *label, const char *text)
{
	if (!text || !field_begin(out, key, label))
		return;
	if (out.as_json)
		json_add_string(out.to, bytes_of(text));
	else
		spell_name(out.to, text);
}

void field_sentence(struct fields out, const char *key, const char *label, const char *text)
{
	if (out.as_json)
		field_text(out, key, label, text);
	else if (text && field_begin(out, key, label))
		spell_sentence(out.to, text);
}

void field_flag(struct fields out, const char *key, const char *words, bool is_set)
{
	if (is_set && field_begin(out, key, words) && out.as_json)
		buffer_add_text(out.to, "true");
}

void field_choice(struct fields out, const char *key, const char *name, const char *words)
{
	if (!field_begin(out, key, words) || !out.as_json)
		return;
	if (name)
		json_add_string(out.to, bytes_of(name));
	else
		buffer_add_text(out.to, "null");
}

void field_spelled(struct fields out, const char *key, const char *label, struct bytes spelled)
{
	size_t comma = out.as_json;

	if (!field_begin(out, key, label))
		return;
	buffer_add_text(out.to, out.as_json ? "{" : "");
	if (spelled.length)
		buffer_add(out.to, spelled.data + comma, spelled.length - comma);
	fields_close(out, '}');
}
