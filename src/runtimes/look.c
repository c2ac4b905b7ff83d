#include "runtimes/look.h"

#define SHORT_TEXT_LIMIT 63
#define LAST_CODE_POINT 0x10ffff
#define REPLACEMENT 0xfffd

bool peek_equals(const struct look *look, remote_ptr address, const char *text)
{
	char found[SHORT_TEXT_LIMIT];
	size_t size = min_u64(strlen(text) + 1, sizeof found);

	return peek(look, address, found, size) && memcmp(found, text, size) == 0;
}

static void add_utf8(struct buffer *text, uint32_t point)
{
	unsigned more = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;

	buffer_add_char(text, (char)((more ? 0xff80 >> more : 0) | point >> 6 * more));
	while (more--)
		buffer_add_char(text, (char)(0x80 | (point >> 6 * more & 0x3f)));
}

bool peek_characters(const struct look *look, remote_ptr address, uint64_t count, unsigned width,
		     struct buffer *text)
{
	uint8_t raw[(NAME_LIMIT + 1) * sizeof(uint32_t)];

	if (count > NAME_LIMIT || width > sizeof(uint32_t) ||
	    !peek(look, address, raw, count * width))
		return false;
	for (size_t i = 0; i < count; i++) {
		uint32_t point = 0, low = 0;

		memcpy(&point, raw + i * width, width);
		if (point >> 10 == 0xd800 >> 10 && i + 1 < count)
			memcpy(&low, raw + (i + 1) * width, width);
		if (low >> 10 == 0xdc00 >> 10) {
			point = 0x10000 + ((point & 0x3ff) << 10 | (low & 0x3ff));
			i++;
		}
		/* That is how Python holds a byte of a file's name that is not UTF-8. */
		if (point >> 7 == 0xdc80 >> 7)
			buffer_add_char(text, (char)point);
		else
			add_utf8(text, point && point <= LAST_CODE_POINT ? point : REPLACEMENT);
	}
	return true;
}

const char *look_keep(const struct look *look, struct buffer *text)
{
	return text->length ? frame_pool_text(&address_space_modules(look->space)->frames,
					      text->data, text->length)
			    : NULL;
}

bool library_at(const struct look *look, remote_ptr code, struct library *library)
{
	struct mapping *mapping = address_space_find(look->space, code);
	uint64_t linked;

	if (!mapping)
		return false;
	address_space_load(look->space, mapping);

	const struct image *image = mapping->module->tables.image;

	if (!image || image->header.e_ident[EI_CLASS] != ELFCLASS64 ||
	    !image_code_address(image, code - mapping->bias, &linked))
		return false;
	*library = (struct library){mapping->module, code - linked};
	return true;
}

remote_ptr library_symbol(const struct library *library, const char *name)
{
	uint64_t address = symbol_table_address_of(library->module->tables.symbols, name);

	return address ? library->bias + address : 0;
}
