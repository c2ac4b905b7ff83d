#include "event/source.h"
#include "base/macros.h"

static size_t read_nothing(UNUSED struct source *source, UNUSED remote_ptr address,
			   UNUSED void *into, UNUSED size_t length)
{
	return 0;
}

bool source_knows_no_fact(UNUSED struct source *source, UNUSED enum fact_kind kind,
			  UNUSED uint64_t key, UNUSED struct bytes *value)
{
	return false;
}

static const struct stack *no_stack(UNUSED struct source *source)
{
	return NULL;
}

struct source empty_source = {
	.read = read_nothing, .fact = source_knows_no_fact, .stack = no_stack};

/* A string that ends before an unmapped page must not be read past its page. */
#define PIECE_SIZE 256

bool source_read_string(struct source *source, remote_ptr address, uint32_t limit,
			struct buffer *text, bool *cut)
{
	text->length = 0;
	while (text->length <= limit) {
		remote_ptr next = address + text->length;
		size_t wanted = min_u64(PIECE_SIZE - next % PIECE_SIZE, limit - text->length + 1);
		char *piece = buffer_reserve(text, wanted);
		size_t readable = source->read(source, next, piece, wanted);
		size_t length = strnlen(piece, readable);

		text->length += length;
		if (length < readable) {
			source_end_string(source, next + length);
			break;
		}
		if (readable < wanted)
			return false;
	}
	*cut = text->length > limit;
	text->length -= *cut;
	return true;
}
