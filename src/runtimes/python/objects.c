/* Strings, dicts and instances. */
#include "runtimes/python/interpreter.h"

#define ITEM_LIMIT 4096
#define KEYS_OF_ANY_TYPE 0

/* Words after the head. */
enum {
	STRING_LENGTH = 0,
	STRING_STATE = 2,
	DICT_KEYS = 2,
	DICT_VALUES = 3,
	TYPE_NAME = 1,
	TYPE_BASIC_SIZE = 2,
	TYPE_FLAGS = 19,
	TYPE_DICT_OFFSET = 34,
	TYPE_SHARED_KEYS_3_11 = 107,
	TYPE_SHARED_KEYS = 108,
};

#define TYPE_HAS_INLINE_VALUES (1 << 2)
#define TYPE_HAS_MANAGED_DICT (1 << 4)

remote_ptr type_name_of(const struct reader *r, remote_ptr object)
{
	return object_word(r, type_of(r, object), TYPE_NAME);
}

bool has_type(const struct reader *r, remote_ptr object, const char *name)
{
	return peek_equals(r->look, type_name_of(r, object), name);
}

bool add_string(const struct reader *r, remote_ptr string, struct buffer *text)
{
	const struct python *python = r->python;
	uint64_t state = object_word(r, string, STRING_STATE) >>
			 (python->is_free_threaded && python->minor > 13 ? 8 : 2);
	bool is_compact = state & 8, is_ascii = state & 16;
	uint64_t head = r->at->ascii_head + (is_ascii ? 0 : python->minor < 12 ? 24 : 16);

	return type_of(r, string) == python->string_type && is_compact &&
	       peek_characters(r->look, string + head, object_word(r, string, STRING_LENGTH),
			       state & 7, text);
}

/* VALUES is 0 unless the keys are shared. */
static struct items items_of(const struct reader *r, remote_ptr keys, remote_ptr values)
{
	const struct look *look = r->look;
	struct items items = {.values = values && r->python->minor > 12 ? values + 8 : values,
			      .entry_size = 24};

	if (r->python->minor == 10) {
		uint64_t size = peek_word(look, keys + 8);

		items.entries = keys + 40 + size * (size <= 0xff ? 1 : size <= 0xffff ? 2 : 4);
		items.count = peek_word(look, keys + 32);
	} else {
		items.entries = keys + 32 + (UINT64_C(1) << peek_number(look, keys + 9, 1) % 64);
		items.count = peek_word(look, keys + 24);
		if (peek_number(look, keys + 10, 1) != KEYS_OF_ANY_TYPE)
			items.entry_size = 16;
	}
	items.count = min_u64(items.count, ITEM_LIMIT);
	return items;
}

struct items items_of_dict(const struct reader *r, remote_ptr dict)
{
	if (!has_type(r, dict, "dict"))
		return (struct items){0};
	return items_of(r, object_word(r, dict, DICT_KEYS), object_word(r, dict, DICT_VALUES));
}

/* Since 3.11 an instance has only its values, until something asks for its dict. */
struct items attributes_of(const struct reader *r, remote_ptr object)
{
	unsigned minor = r->python->minor;
	remote_ptr type = type_of(r, object), values = 0;
	uint64_t flags = object_word(r, type, TYPE_FLAGS);

	if (minor == 10 || !(flags & TYPE_HAS_MANAGED_DICT))
		return items_of_dict(
			r, peek_word(r->look, object + object_word(r, type, TYPE_DICT_OFFSET)));

	remote_ptr dict = peek_word(r->look, object - (r->python->is_free_threaded ? 8 : 24));

	if (minor == 11 && !dict)
		values = peek_word(r->look, object - 32);
	else if (minor == 12 && dict & 1)
		values = dict + 1;
	else if (minor > 12 && !dict && flags & TYPE_HAS_INLINE_VALUES)
		values = object + object_word(r, type, TYPE_BASIC_SIZE);
	if (!values)
		return items_of_dict(r, dict);
	return items_of(
		r, object_word(r, type, minor == 11 ? TYPE_SHARED_KEYS_3_11 : TYPE_SHARED_KEYS),
		values);
}

/* An entry ends with its key and its value. */
static remote_ptr key_at(const struct reader *r, const struct items *items, uint64_t index)
{
	return peek_word(r->look, items->entries + (index + 1) * items->entry_size - 16);
}

static remote_ptr value_at(const struct reader *r, const struct items *items, uint64_t index)
{
	return peek_word(r->look, items->values
					  ? items->values + index * 8
					  : items->entries + (index + 1) * items->entry_size - 8);
}

remote_ptr item_named(const struct reader *r, struct items items, const char *name)
{
	for (uint64_t i = 0; i < items.count; i++) {
		remote_ptr key = key_at(r, &items, i);

		if (key && peek_equals(r->look, key + r->at->ascii_head, name))
			return value_at(r, &items, i);
	}
	return 0;
}

remote_ptr key_of_value(const struct reader *r, struct items items, remote_ptr value)
{
	for (uint64_t i = 0; i < items.count; i++) {
		if (value_at(r, &items, i) == value)
			return key_at(r, &items, i);
	}
	return 0;
}
