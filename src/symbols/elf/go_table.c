#include "symbols/elf/go_table.h"

#include "base/memory.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define INSTRUCTION_SIZE_AT 6
#define WORD_SIZE_AT 7
#define HEADER_WORDS_AT 8
#define INDEX_ENTRY_SIZE 8

/* Words of the header. The last five are offsets of tables. */
enum header_word {
	FUNCTION_COUNT,
	FILE_COUNT,
	TEXT_START,
	FUNCTION_NAMES,
	UNIT_FILES,
	FILE_NAMES,
	VALUE_RUNS,
	FUNCTION_INDEX,
	HEADER_WORD_COUNT,
};

/* Offsets of a function's fields. */
enum {
	FIELD_NAME = 4,
	FIELD_FRAME_SIZES = 16,
	FIELD_FILES = 20,
	FIELD_LINES = 24,
	FIELD_UNIT = 32,
};

struct go_table {
	const uint8_t *bytes;
	size_t size;
	uint64_t header[HEADER_WORD_COUNT];
};

/* Past the end, this gives 0. */
static uint64_t number_at(const struct go_table *table, uint64_t at, size_t width)
{
	uint64_t number = 0;

	if (at < table->size && width <= table->size - at)
		memcpy(&number, table->bytes + at, width);
	return number;
}

static const char *text_at(const struct go_table *table, uint64_t at)
{
	if (at >= table->size || !table->bytes[at] ||
	    !memchr(table->bytes + at, 0, table->size - at))
		return NULL;
	return (const char *)table->bytes + at;
}

static uint32_t next_varint(const struct go_table *table, uint64_t *at)
{
	uint32_t value = 0;

	for (unsigned shift = 0; shift < 32; shift += 7) {
		uint32_t byte = (uint32_t)number_at(table, (*at)++, 1);

		value |= (byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* FIELD leads to pairs of a change of value and a length of code. Negative if none has OFFSET. */
static int32_t value_for(const struct go_table *table, uint64_t field, uint64_t offset)
{
	uint64_t runs = number_at(table, field, 4), at = table->header[VALUE_RUNS] + runs;
	uint32_t value = UINT32_MAX;

	for (uint64_t end = 0; runs;) {
		uint32_t change = next_varint(table, &at), length = next_varint(table, &at);

		if (!length || (!change && end))
			break;
		value += change & 1 ? ~(change >> 1) : change >> 1;
		end += length * number_at(table, INSTRUCTION_SIZE_AT, 1);
		if (offset < end)
			return (int32_t)value;
	}
	return -1;
}

/* Since 1.26 only the module's description has it. */
static uint64_t text_start_in_module(struct image *image, size_t word)
{
	const size_t index = 22;
	GElf_Shdr header;
	Elf_Data *data = image_section_data(image, image_section(image, ".go.module", &header));

	return data ? number_at(&(struct go_table){data->d_buf, data->d_size, {0}}, index * word,
				word)
		    : 0;
}

struct go_table *go_table_read(struct image *image)
{
	GElf_Shdr header;
	Elf_Scn *section = image_section(image, ".gopclntab", &header);
	Elf_Data *data = image_section_data(
		image, section ? section : image_section(image, ".data.rel.ro.gopclntab", &header));
	if (!data)
		return NULL;

	struct go_table table = {data->d_buf, data->d_size, {0}};
	uint64_t magic = number_at(&table, 0, 4), word = number_at(&table, WORD_SIZE_AT, 1);

	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (word != 4 && word != 8))
		return NULL;
	for (size_t i = 0; i < HEADER_WORD_COUNT; i++)
		table.header[i] = number_at(&table, HEADER_WORDS_AT + i * word, word);
	if (!table.header[TEXT_START])
		table.header[TEXT_START] = text_start_in_module(image, word);
	/* Without it, the table could only be matched to the code by a guess. */
	if (!table.header[TEXT_START])
		return NULL;
	return memcpy(xcalloc(1, sizeof table), &table, sizeof table);
}

bool go_table_find(const struct go_table *table, uint64_t address, struct go_code *code)
{
	if (!table)
		return false;

	const uint64_t *header = table->header;
	uint64_t offset = address - header[TEXT_START];
	uint64_t low = 0, high = header[FUNCTION_COUNT];

	while (high - low > 1) {
		uint64_t middle = low + (high - low) / 2;

		if (number_at(table, header[FUNCTION_INDEX] + middle * INDEX_ENTRY_SIZE, 4) <=
		    offset)
			low = middle;
		else
			high = middle;
	}

	uint64_t entry = header[FUNCTION_INDEX] + low * INDEX_ENTRY_SIZE;
	uint64_t function = header[FUNCTION_INDEX] + number_at(table, entry + 4, 4);
	offset -= number_at(table, entry, 4);

	int32_t frame_size = value_for(table, function + FIELD_FRAME_SIZES, offset);
	int32_t file = value_for(table, function + FIELD_FILES, offset);
	int32_t line = value_for(table, function + FIELD_LINES, offset);
	uint64_t file_slot = number_at(table, function + FIELD_UNIT, 4) + (uint32_t)file;

	*code = (struct go_code){
		.function = text_at(table, header[FUNCTION_NAMES] +
						   number_at(table, function + FIELD_NAME, 4)),
		.function_start = address - offset,
		.frame_size = (uint32_t)frame_size,
	};
	if (file >= 0 && line > 0) {
		code->file = text_at(
			table, header[FILE_NAMES] +
				       number_at(table, header[UNIT_FILES] + file_slot * 4, 4));
		code->line = code->file ? (uint32_t)line : 0;
	}
	return frame_size >= 0 && code->function;
}
