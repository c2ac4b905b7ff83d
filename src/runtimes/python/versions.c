/* Which CPython this is, and where it keeps things. */
#include "base/memory.h"
#include "runtimes/python/interpreter.h"

#define OLDEST_MINOR 10
#define FIRST_SELF_DESCRIBED_MINOR 13
#define NEWEST_MINOR 14
#define DEBUG_OFFSETS_WORDS 96

/* clang-format off */
static const struct python_layout fixed_layouts[] = {
	{.first_interpreter = 32, .first_thread = 8, .next_thread = 8, .thread_frame = 24,
	 .thread_mark = 48, .previous_mark = 8, .previous_frame = 24, .frame_code = 32,
	 .frame_instruction = 96, .frame_globals = 48, .frame_locals = 352, .code_name = 112,
	 .code_file = 104, .code_lines = 120, .code_first_line = 40, .object_head = 16,
	 .ascii_head = 48},
	{.first_interpreter = 40, .first_thread = 16, .next_thread = 8, .thread_mark = 56,
	 .mark_frame = 8, .previous_mark = 16, .previous_frame = 48, .frame_code = 32,
	 .frame_instruction = 56, .frame_owner = 68, .frame_globals = 8, .frame_locals = 72,
	 .code_name = 120, .code_file = 112, .code_lines = 136, .code_first_line = 72,
	 .code_bytecode = 184, .object_head = 16, .ascii_head = 48, .generator_frame = 80},
	{.first_interpreter = 40, .first_thread = 72, .next_thread = 8, .thread_mark = 56,
	 .previous_frame = 8, .frame_instruction = 56, .frame_owner = 70, .frame_globals = 24,
	 .frame_locals = 72, .code_name = 120, .code_file = 112, .code_lines = 136,
	 .code_first_line = 68, .code_bytecode = 192, .object_head = 16, .ascii_head = 40,
	 .generator_frame = 72},
};

#define AT(member) offsetof(struct python_layout, member)

/* The words of _Py_DebugOffsets, in 3.13 and 3.14. */
static const struct {
	size_t member;
	uint8_t words[NEWEST_MINOR - FIRST_SELF_DESCRIBED_MINOR + 1];
} described[] = {
	{AT(first_interpreter), {5, 5}}, {AT(next_interpreter), {8, 8}}, {AT(first_thread), {9, 9}},
	{AT(next_thread), {21, 24}}, {AT(thread_frame), {23, 26}}, {AT(previous_frame), {29, 32}},
	{AT(frame_code), {30, 33}}, {AT(frame_instruction), {31, 34}}, {AT(frame_locals), {32, 35}},
	{AT(frame_owner), {33, 36}}, {AT(code_file), {35, 40}}, {AT(code_name), {36, 41}},
	{AT(code_lines), {38, 43}}, {AT(code_first_line), {39, 44}}, {AT(code_bytecode), {43, 48}},
	{AT(frame_copy_index), {0, 38}}, {AT(code_copies), {0, 49}}, {AT(object_head), {44, 50}},
	{AT(ascii_head), {70, 80}},
};
/* clang-format on */

static bool read_layout(const struct look *look, struct python *python)
{
	uint64_t words[DEBUG_OFFSETS_WORDS];

	if (!peek(look, python->runtime, words, sizeof words) || memcmp(words, "xdebugpy", 8) != 0)
		return false;
	python->is_free_threaded = words[2];
	for (size_t i = 0; i < ARRAY_LENGTH(described); i++) {
		uint8_t word = described[i].words[python->minor - FIRST_SELF_DESCRIBED_MINOR];

		if (word)
			memcpy((char *)&python->at + described[i].member, &words[word],
			       sizeof *words);
	}
	python->at.frame_globals = 24;
	python->at.generator_frame = python->at.object_head + 56;
	return true;
}

/* Only 3.10 has PyIter_Send and no Py_Version. */
static unsigned minor_version(const struct look *look, const struct library *library)
{
	remote_ptr symbol = library_symbol(library, "Py_Version");
	uint32_t version = peek_int(look, symbol);

	if (!symbol)
		return library_symbol(library, "PyIter_Send") ? OLDEST_MINOR : 0;
	return version >> 24 == 3 ? version >> 16 & 0xff : 0;
}

struct python *python_open(const struct look *look, const struct library *library)
{
	struct python python = {
		.minor = minor_version(look, library),
		.runtime = library_symbol(library, "_PyRuntime"),
		.code_type = library_symbol(library, "PyCode_Type"),
		.string_type = library_symbol(library, "PyUnicode_Type"),
	};

	if (python.minor < OLDEST_MINOR || python.minor > NEWEST_MINOR || !python.code_type ||
	    !python.string_type)
		return NULL;
	if (python.minor < FIRST_SELF_DESCRIBED_MINOR)
		python.at = fixed_layouts[python.minor - OLDEST_MINOR];
	else if (!read_layout(look, &python))
		return NULL;
	return memcpy(xcalloc(1, sizeof python), &python, sizeof python);
}

void python_free(struct python *python)
{
	if (!python)
		return;
	map_release(&python->thread_states, NULL);
	map_release(&python->codes, free);
	free(python);
}
