/* Linked with the tables of constructs.calls, in place of the real ones. */
#include "../unit.h"

#include "../fake_call.h"

#include <errno.h>

/* This program defines the tables twice on purpose: see files.am. */
const char *__asan_default_options(void) /* NOLINT(bugprone-reserved-identifier) */
{
	return "detect_odr_violation=0";
}

TEST(constants_follow_the_style)
{
	ASSERT_TEXT("RED, BIT_BOTH|0x1, KIND_B|BIT_1|3<<BIT_SHIFT = 0", "constants",
		    {-1, 0x31, 0x312});
	ASSERT_TEXT("BLUE, 0, 0 = 0", "constants", {1});
	ASSERT_TEXT("-2 /* COLOR_??? */, 0x1 /* BIT_??? */, 0x3 /* KIND_??? */ = 0", "constants",
		    {-2, 1, 3});
	ASSERT_TEXT("-1, 0x31, 0x2|0x10|3<<8 = 0", "constants", {-1, 0x31, 0x312},
		    .style.constants = CONSTANTS_RAW);
	ASSERT_TEXT("0 /* GREEN */, 0x11 /* BIT_1|0x1 */, 0x2 /* KIND_B */|0x10 /* BIT_1 */ = 0",
		    "constants", {0, 0x11, 0x12}, .style.constants = CONSTANTS_VERBOSE);
	ASSERT_JSON(
		"'args':{'color':'5','plain':[],'mixed':['BIT_1','0x40','3<<BIT_SHIFT']},'ret':0",
		"constants", {5, 0, 0x350});
}

TEST(each_abi_has_its_own_layout)
{
	remote_ptr pair = FAKE(int32_t, 1, 2, 3, 0);
	remote_ptr tight = FAKE(uint8_t, 1, 0, 0, 1, 0, 6, 7);

	ASSERT_TEXT("{a=1, b=3}, {a=1, b=256, __d=6} = 0", "layouts", {pair, tight});
	ASSERT_TEXT("{a=1, b=2}, {a=1, b=256, c=6, __d=7} = 0", "layouts", {pair, tight}, 0,
		    ABI_I386);
}

TEST(a_wide_argument_takes_two_registers_on_i386)
{
	ASSERT_TEXT("3, 1, 0x2 = 0", "wide", {0xbad00000001, 2, 3, 4});
	ASSERT_TEXT("last=4, first=1, wide=0x300000002 = 0", "also_wide", {1, 2, 3, 4}, 0, ABI_I386,
		    .style.argument_names = true);
}

TEST(runs_lie_in_place)
{
	ASSERT_TEXT(
		"{name=\"ab\", used=2, some=[7, 8], inner={a=1, b=18}, low=0x2, items=[5, 6]} = 0",
		"runs",
		{FAKE(uint8_t, 'a', 'b', 0, 'd', 2, 7, 8, 9, [12] = 1, [16] = 18, [20] = 5, 6)}, 0,
		ABI_I386);
	ASSERT_TEXT("{name=\"abc\"..., used=9, some=[7, 8, 9], reserved=\"\\x00\\x61\", "
		    "inner={a=0, b=0}, low=0, items=[5, ... /* 0x11015 */]} = 0",
		    "runs", {FAKE(uint8_t, 'a', 'b', 'c', 'd', 9, 7, 8, 9, 0, 'a', [20] = 5)}, 0,
		    ABI_I386);
}

TEST(arrays_end_at_the_limit_or_with_memory)
{
	remote_ptr list = FAKE(int, 1, 2, 3);
	remote_ptr text = FAKE_STRING("abcdef");

	ASSERT_TEXT("[1, ...], 3, [1, 2], \"a\"... = 0", "arrays", {list, 3, list, text},
		    .string_limit = 1);
	ASSERT_TEXT("[1, 2, 3, ... /* 0x1000c */], 4, NULL, \"abcd\" = 0", "arrays",
		    {list, 4, 0, text});
	ASSERT_TEXT(
		"{name=\"\", used=2, some=[7, ...], inner={a=0, b=0}, low=0, items=[5, ...]} = 0",
		"runs", {FAKE(uint8_t, [4] = 2, 7, 8, [20] = 5, 6)}, 0, ABI_I386,
		.string_limit = 1);
	ASSERT_TEXT("[], 0, 0x8, \"\" = 0", "arrays", {8, 0, 8, 8});
}

TEST(an_opaque_call_shows_only_strings)
{
	remote_ptr list = FAKE(int, 1, 2, 3, 4);

	ASSERT_TEXT("0x10000, 2, 0x10000, \"ab\" = 0", "arrays", {list, 2, list, FAKE_STRING("ab")},
		    .opaque = true);
	ASSERT_TEXT("[], 0, NULL, NULL = 0", "arrays", {list}, .opaque = true);
	ASSERT_TEXT("0x10000, NULL = 0", "layouts", {list}, .opaque = true);
	ASSERT_TEXT("0x10000, 9 = 0", "changing", {list, 9}, .opaque = true);
}

TEST(inout_arguments_show_both_values)
{
	remote_ptr changing = fake_changing_memory((int[]){1, 2}, (int[]){3, 4}, 8);

	ASSERT_TEXT("[1]^ => [3], 9 = 0", "changing", {changing, 9}, 0, ABI_I386);
	ASSERT_TEXT("[1]^, 9 = -1 EIO (Input/output error)", "changing", {changing, 9}, -EIO,
		    ABI_I386);
	ASSERT_TEXT("NULL, 9 = 0", "changing", {0, 9});
	ASSERT_TEXT("{question=1}^ => {answer=4}, {a=3, b=4} = 0", "exchanging",
		    {changing, changing}, 0, ABI_I386);
	ASSERT_TEXT("NULL, {a=1, b=2}^ => {a=3, b=4} = 0", "exchanging", {0, changing}, 0,
		    ABI_I386);
}

TEST(a_joined_struct_has_one_pair_of_braces)
{
	remote_ptr changing = fake_changing_memory((int[]){1, 2}, (int[]){3, 4}, 8);

	ASSERT_TEXT("{question=1^, answer=4}, 9 = 0", "joining", {changing, 9});
	ASSERT_TEXT("{question=1^}, 9 = -1 EIO (Input/output error)", "joining", {changing, 9},
		    -EIO);
	ASSERT_TEXT("0x8, 9 = 0", "joining", {8, 9});
	ASSERT_JSON("'args':{'exchange':{'question':1,'answer':4},'last':9},'ret':0", "joining",
		    {changing, 9});
	ASSERT_JSON("'args':{'exchange':{'question':1}}", "joining", {changing},
		    .never_returns = true);
}

TEST(unknown_bytes_show_before_and_after)
{
	remote_ptr longer = FAKE(uint8_t, 1, [4] = 2, [8] = 7);

	ASSERT_TEXT("{question=1, /* bytes 8..8 */ \"\\x07\"}^ => "
		    "{answer=2, /* bytes 8..8 */ \"\\x07\"}, 9 = 0",
		    "growing", {longer, 9});
	ASSERT_TEXT("{question=1, ???}^ => {answer=2, ???}, 10 = 0", "growing", {longer, 10});
	ASSERT_TEXT("{question=1}, 4 = 0", "growing", {longer, 4});
}

TEST(an_announced_argument_begins_on_entry)
{
	remote_ptr value = FAKE(int, 5);

	ASSERT_TEXT("1, ^[5] = 0", "announcing", {1, value});
	ASSERT_TEXT("first=1, value=^[5] = 0", "announcing", {1, value},
		    .style.argument_names = true);
	ASSERT_JSON("'args':{'first':1,'value':5},'ret':0", "announcing", {1, value});
	ASSERT_JSON("'args':{'first':1}", "announcing", {1, value}, .never_returns = true);
}

TEST(a_note_keeps_a_call_unfinished)
{
	ASSERT_TEXT("^ = 16 (flags BIT_1)", "noted", {0}, 16);
}

TEST(inner_calls_are_found_through_their_multiplexer_only)
{
	const struct syscall *multiplexer = syscall_by_number(ABI_I386, 23);
	const struct syscall *inner = syscall_inside(multiplexer, 0x102);

	ck_assert_str_eq(inner->name, "inner");
	ck_assert(inner->number == 23 && inner->signature == multiplexer->signature);
	ck_assert(syscall_by_row(ABI_I386, inner->row) == inner);
	ck_assert(!syscall_by_number(ABI_I386, inner->row));
	ck_assert_int_eq(syscall_number_by_name(ABI_I386, "inner"), -1);
	ck_assert(!syscall_inside(multiplexer, 3) && !syscall_inside(inner, 2));
}

TEST(a_case_brings_its_arguments_and_result)
{
	remote_ptr value = FAKE(long, 5);

	ASSERT_TEXT("GET^, [5] = 0x20 (flags BIT_2, GREEN)", "control", {0x80086601, value}, 0x20);
	ASSERT_TEXT("GET^, [5] = 0 (flags 0)", "control", {0x80046601, value}, 0, ABI_I386);
	ASSERT_TEXT("POKE^, 7 = 0", "control", {0x6602, 0, 7});
	ASSERT_TEXT("BIT_1 = 1", "control", {0x10}, 1);
	ASSERT_JSON("'args':{'request':'POKE','after':7},'ret':0", "control", {0x6602, 0, 7});
	ASSERT_JSON("'args':{'request':'POKE','after':7},'ret':16,'ret_note':{'flags':['BIT_1']}",
		    "control", {0x6602, 0, 7}, 16);
}
