#include "symbols/elf/mini_debug_info.h"

#include "base/buffer.h"

#include <lzma.h>

#define SIZE_LIMIT ((size_t)128 << 20)
#define STEP ((size_t)64 << 10)

struct image *mini_debug_info_read(struct image *image)
{
	GElf_Shdr header;
	Elf_Data *packed =
		image_section_data(image, image_section(image, ".gnu_debugdata", &header));
	if (!packed)
		return NULL;

	lzma_stream stream = {.next_in = packed->d_buf, .avail_in = packed->d_size};
	lzma_ret result = lzma_stream_decoder(&stream, SIZE_LIMIT, 0);
	struct buffer unpacked = {0};

	while (result == LZMA_OK && unpacked.length < SIZE_LIMIT &&
	       memory_budget_covers(&image->budget, unpacked.length)) {
		stream.next_out = (uint8_t *)buffer_reserve(&unpacked, STEP);
		stream.avail_out = STEP;
		result = lzma_code(&stream, LZMA_FINISH);
		unpacked.length += STEP - stream.avail_out;
	}
	lzma_end(&stream);
	if (result == LZMA_STREAM_END)
		return image_from_copy(unpacked.data, unpacked.length);
	buffer_release(&unpacked);
	return NULL;
}
