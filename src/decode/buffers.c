#include "decode/buffers.h"

#include "decode/memory.h"
#include "decode/values.h"

#define LONGEST_PATH 4095

/*
 * Reads grow from the first size to the last. So a short string costs a recording little, and a
 * false length costs only as much memory as is really there.
 */
#define FIRST_READ 64
#define LARGEST_READ 65536

struct bytes before_nul(struct bytes bytes)
{
	const uint8_t *nul = bytes.length ? memchr(bytes.data, 0, bytes.length) : NULL;

	return nul ? (struct bytes){bytes.data, (size_t)(nul - bytes.data)} : bytes;
}

/* Fills d->walk.text with WANTED bytes, or with those before a NUL. */
static bool fetch_text(struct decoder *d, remote_ptr address, uint64_t wanted, bool ends_at_nul)
{
	struct buffer *text = &d->walk.text;
	size_t step = ends_at_nul ? FIRST_READ : LARGEST_READ;

	text->length = 0;
	for (; text->length < wanted; step = min_u64(2 * step, LARGEST_READ)) {
		size_t length = min_u64(step, wanted - text->length);
		uint8_t *end = (uint8_t *)buffer_reserve(text, length);
		struct bytes got = {end, fetch_some(d, address + text->length, end, length)};
		size_t kept = ends_at_nul ? before_nul(got).length : got.length;

		text->length += kept;
		if (kept < got.length)
			source_end_string(d->source, address + text->length);
		if (kept < length)
			return kept < got.length;
	}
	return true;
}

static void emit_limited(struct decoder *d, struct bytes bytes, uint64_t limit, unsigned flags)
{
	if (bytes.length > limit) {
		bytes.length = limit;
		flags |= STRING_CUT;
	}
	emit_string(d->out, bytes, flags);
}

/* One byte past the limit is read too, and must be readable, as in strace. */
static void decode_text(struct decoder *d, remote_ptr address, uint64_t most, uint64_t limit,
			bool ends_at_nul, unsigned flags)
{
	if (address && fetch_text(d, address, min_u64(most, limit + 1), ends_at_nul))
		emit_limited(d, buffer_bytes(&d->walk.text), limit, flags);
	else
		emit_unread(d->out, address);
}

void decode_buffer(struct decoder *d, remote_ptr address, uint64_t length, unsigned flags)
{
	decode_text(d, address, length, d->options->string_limit, false, flags);
}

void decode_string(struct decoder *d, remote_ptr address, uint64_t most)
{
	decode_text(d, address, most, d->options->string_limit, true, 0);
}

void decode_path(struct decoder *d, remote_ptr address, uint64_t most)
{
	decode_text(d, address, most, LONGEST_PATH, true, 0);
	if (d->options->contexts && !(address >> 48) &&
	    d->walk.directory == (int16_t)d->walk.directory)
		emit_context(d, FACT_PATH_CONTEXT, (uint64_t)d->walk.directory << 48 | address);
}

void decode_limited_bytes(struct decoder *d, struct bytes bytes, unsigned flags)
{
	emit_limited(d, bytes, d->options->string_limit, flags);
}

void decode_char_array(struct decoder *d, struct bytes bytes)
{
	emit_limited(d, before_nul(bytes), bytes.length - 1, 0);
}

void decode_bounded_string(struct decoder *d, remote_ptr address, uint64_t most)
{
	uint64_t limit = min_u64(most, d->options->string_limit);

	if (!address || !fetch_text(d, address, min_u64(most, limit + 1), true)) {
		emit_unread(d->out, address);
		return;
	}
	emit_limited(d, buffer_bytes(&d->walk.text), limit,
		     most && d->walk.text.length == most ? STRING_CUT : 0);
}
