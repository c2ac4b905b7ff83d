#include "unit.h"

#include "emit/emitter.h"
#include "emit/json.h"
#include "emit/spelling.h"
#include "emit/text.h"

#include <stdlib.h>

#define BYTES(text) ((struct bytes){(const uint8_t *)(text), sizeof(text) - 1})

static struct buffer output;

static const char *taken(void)
{
	const char *text = buffer_string(&output);

	output.length = 0;
	return text;
}

static void check_both(void (*emit)(struct emitter *), const char *text, const char *json)
{
	struct emitter *outs[] = {text_emitter_new(&output, &(struct emit_style){0}),
				  json_emitter_new(&output)};

	for (size_t i = 0; i < ARRAY_LENGTH(outs); i++) {
		emit_key(outs[i], "x");
		emit(outs[i]);
		outs[i]->operations->reset(outs[i], true);
		ck_assert_str_eq(taken(), i ? json : text);
		free(outs[i]);
	}
}

TEST(escapes_are_as_short_as_is_safe)
{
	spell_string(&output, BYTES("\0017\0018\t\"<\377"), STRINGS_OCTAL, false);
	ck_assert_str_eq(taken(), "\\0017\\18\\t\\\"<\\377");
	spell_string(&output, BYTES("a<\1"), STRINGS_HEX_ESCAPES, true);
	ck_assert_str_eq(taken(), "a\\x3c\\x01");
	spell_string(&output, BYTES("a\n"), STRINGS_HEX_IF_BINARY, false);
	spell_string(&output, BYTES("a\1"), STRINGS_HEX_IF_BINARY, false);
	ck_assert_str_eq(taken(), "a\\n\\x61\\x01");
}

TEST(json_strings_lose_no_byte)
{
	json_add_string(&output, BYTES("\0\"\xc3\xa9\xf0\x9f\x98\x80\xc3"));
	ck_assert_str_eq(taken(), "\"\\u0000\\\"\xc3\xa9\xf0\x9f\x98\x80\\uf7c3\"");
	/* An overlong form, a surrogate, and U+F780 itself. */
	json_add_characters(&output, BYTES("\xc0\x80\xed\xa0\x80\xef\x9e\x80"));
	ck_assert_str_eq(taken(), "\\uf7c0\\uf780\\uf7ed\\uf7a0\\uf780\\uf7ef\\uf79e\\uf780");
}

static void emit_flags_in_flags(struct emitter *out)
{
	emit_begin(out, GROUP_FLAGS);
	emit_symbol(out, "A");
	emit_begin(out, GROUP_FLAGS);
	emit_symbol(out, "B");
	emit_end(out);
	emit_hex(out, 4);
	emit_end(out);
}

TEST(flags_in_flags_are_one_list)
{
	check_both(emit_flags_in_flags, "A|B|0x4", ",\"x\":[\"A\",\"B\",\"0x4\"]");
}

static void emit_strings_in_a_detail(struct emitter *out)
{
	emit_signed(out, 3);
	emit_begin_labeled(out, GROUP_DETAIL, "path");
	emit_string(out, BYTES("a>"), 0);
	emit_string(out, BYTES("b>"), STRING_QUOTED | STRING_ABSTRACT);
	emit_end(out);
}

TEST(a_detail_quotes_strings_only_on_request)
{
	check_both(emit_strings_in_a_detail, "3<a\\76@\"b>\">", ",\"x\":3,\"x_path\":\"a>b>\"");
}

static void emit_soft_nuls(struct emitter *out)
{
	emit_begin(out, GROUP_ARRAY);
	emit_string(out, BYTES("a\0\0"), STRING_SOFT_NUL);
	emit_string(out, BYTES("\0"), STRING_SOFT_NUL | STRING_HEX);
	emit_end(out);
}

TEST(text_drops_a_soft_nul)
{
	check_both(emit_soft_nuls, "[\"a\\0\", \"\\x00\"]",
		   ",\"x\":[\"a\\u0000\\u0000\",\"\\u0000\"]");
}

static void emit_numbers(struct emitter *out)
{
	emit_begin(out, GROUP_ARRAY);
	emit_hex(out, (UINT64_C(1) << 53) - 1);
	emit_unsigned(out, UINT64_C(1) << 53);
	emit_signed(out, INT64_MIN);
	emit_number(out, 8, NUMBER_OCTAL);
	emit_padded(out, 0, NUMBER_HEX, 2);
	emit_end(out);
}

TEST(large_integers_become_json_strings)
{
	check_both(emit_numbers,
		   "[0x1fffffffffffff, 9007199254740992, -9223372036854775808, 010, 0x00]",
		   ",\"x\":[9007199254740991,\"9007199254740992\",\"-9223372036854775808\",8,0]");
}

static void emit_annotated(struct emitter *out)
{
	emit_begin(out, GROUP_ARRAY);
	emit_string(out, BYTES("a"), STRING_CUT);
	emit_begin(out, GROUP_COMPLEMENT);
	emit_symbol(out, "INT");
	emit_unsigned(out, 65);
	emit_end(out);
	emit_begin_spelled(out, 2048, NUMBER_UNSIGNED);
	emit_unsigned(out, 2);
	emit_decoration(out, "*1024");
	emit_end(out);
	emit_mark(out, MARK_CHANGED);
	emit_unread(out, 16);
	emit_fault(out, 32);
	emit_end(out);
}

TEST(annotated_elements_are_wrapped_in_json)
{
	check_both(emit_annotated, "[\"a\"..., ~[INT 65], 2*1024 => 0x10, ... /* 0x20 */]",
		   ",\"x\":[{\"value\":\"a\",\"truncated\":true},"
		   "{\"value\":[\"INT\",\"65\"],\"inverted\":true},"
		   "{\"value\":2048,\"after\":null,\"after_address\":\"0x10\"}],"
		   "\"x_truncated\":true,\"x_fault\":\"0x20\"");
}

static void emit_carelessly(struct emitter *out)
{
	emit_begin(out, GROUP_STRUCT);
	emit_unsigned(out, 1);
	emit_unsigned(out, 2);
	emit_mark(out, MARK_CHANGED);
}

TEST(json_stays_valid_when_a_decoder_stops_short)
{
	check_both(emit_carelessly, "{1, 2 => ",
		   ",\"x\":{\"value\":1,\"value2\":2,\"value2_after\":null}");
}
