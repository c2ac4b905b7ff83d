/*
 * A frame's function, file and line.
 *
 * A code object's address can be used again, even with the same pointers in it. So what has been
 * read of one holds only for one look, unless the object is part of the interpreter's file.
 */
#include "base/memory.h"
#include "runtimes/python/interpreter.h"

#define LINE_TABLE_LIMIT (1U << 20)
#define CODE_UNIT 2
/* Those that are part of the file have a count of references that no other reaches. */
#define STATIC_REFERENCE_COUNT 900000000
#define CODE_LIMIT 8192

struct code {
	const char *function, *file;
	bool is_static;
	uint64_t checked_in_look;
	int32_t first_line;
	uint64_t unit_count;
	size_t table_size;
	uint8_t table[];
};

static const char *kept_string(const struct reader *r, remote_ptr string)
{
	AUTO_BUFFER struct buffer text = {0};

	return add_string(r, string, &text) ? look_keep(r->look, &text) : NULL;
}

static struct code *read_code(const struct reader *r, remote_ptr address)
{
	const struct look *look = r->look;
	remote_ptr name = peek_word(look, address + r->at->code_name);
	remote_ptr file = peek_word(look, address + r->at->code_file);
	remote_ptr table = peek_word(look, address + r->at->code_lines);
	struct code head = {
		.is_static =
			r->python->minor == 11 && peek_word(look, address) > STATIC_REFERENCE_COUNT,
		.first_line = (int32_t)peek_int(look, address + r->at->code_first_line),
		.unit_count = object_word(r, address, 0),
		.table_size = min_u64(object_word(r, table, 0), LINE_TABLE_LIMIT),
	};
	struct code *code = memcpy(xcalloc(1, sizeof head + head.table_size), &head, sizeof head);

	/* The interpreter's own stubs have their name for a file. */
	if (type_of(r, address) == r->python->code_type && name != file) {
		code->function = kept_string(r, name);
		code->file = kept_string(r, file);
	}
	if (!peek(look, table + r->at->object_head + 16, code->table, code->table_size))
		code->table_size = 0;
	return code;
}

void begin_look_at_codes(struct python *python)
{
	python->look_count++;
	if (python->codes.count > CODE_LIMIT)
		map_release(&python->codes, free);
}

/* In 3.10 the table is pairs of a length in bytes and a change of line. */
static int64_t line_in_pairs(const struct code *code, uint64_t unit)
{
	const int8_t no_line = INT8_MIN;
	int64_t line = code->first_line;
	uint64_t end = 0;

	for (size_t i = 0; i + 1 < code->table_size; i += 2) {
		int8_t change = (int8_t)code->table[i + 1];

		end += code->table[i];
		line += change == no_line ? 0 : change;
		if (unit * CODE_UNIT < end)
			return change == no_line ? 0 : line;
	}
	return 0;
}

static int64_t signed_varint(const struct code *code, size_t at)
{
	uint64_t value = 0;

	for (unsigned shift = 0; at < code->table_size && shift < 32; shift += 6) {
		value |= (uint64_t)(code->table[at] & 63) << shift;
		if (!(code->table[at++] & 64))
			break;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/* An entry's first byte, and no other, has the top bit. It also has its form and its length. */
static int64_t line_in_locations(const struct code *code, uint64_t unit)
{
	enum {
		ONE_LINE = 10,
		NO_COLUMNS = 13,
		NO_LOCATION = 15
	};
	int64_t line = code->first_line;
	uint64_t end = 0;

	for (size_t i = 0; i < code->table_size; i++) {
		int form = code->table[i] >> 3 & 15;

		if (!(code->table[i] & 0x80))
			continue;
		if (form >= ONE_LINE && form != NO_LOCATION)
			line += form < NO_COLUMNS ? form - ONE_LINE : signed_varint(code, i + 1);
		end += (code->table[i] & 7U) + 1;
		if (unit < end)
			return form == NO_LOCATION ? 0 : line;
	}
	return 0;
}

static int64_t line_of(const struct reader *r, remote_ptr frame, remote_ptr address,
		       const struct code *code)
{
	const struct python_layout *at = r->at;
	uint64_t instruction = peek_word(r->look, frame + at->frame_instruction);
	uint64_t offset = instruction - (address + at->code_bytecode);

	/* It has not begun. */
	if (r->python->minor == 10 ? (int32_t)instruction < 0 : offset == (uint64_t)-CODE_UNIT)
		return code->first_line;
	if (r->python->minor == 10)
		return line_in_pairs(code, (uint32_t)instruction);
	if (offset / CODE_UNIT >= code->unit_count && at->code_copies) {
		uint64_t index = peek_int(r->look, frame + at->frame_copy_index);
		remote_ptr copies = peek_word(r->look, address + at->code_copies);

		offset = instruction - peek_word(r->look, copies + (1 + index) * sizeof copies);
	}
	return line_in_locations(code, offset / CODE_UNIT);
}

bool describe_python_frame(const struct reader *r, remote_ptr frame, struct language_frame *found)
{
	remote_ptr address = reference_at(r, frame + r->at->frame_code);
	struct code *code = map_get(&r->python->codes, address);

	if (!code || (!code->is_static && code->checked_in_look != r->python->look_count)) {
		free(code);
		map_put(&r->python->codes, address, code = read_code(r, address));
		code->checked_in_look = r->python->look_count;
	}
	if (!code->function)
		return false;

	int64_t line = line_of(r, frame, address, code);

	*found = (struct language_frame){code->function, code->file,
					 line > 0 && line <= INT32_MAX ? (uint32_t)line : 0, 0};
	return true;
}
