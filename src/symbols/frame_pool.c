#include "symbols/frame_pool.h"

#include "base/hash.h"
#include "base/memory.h"

/* A string table can be one name, with a symbol at each of its bytes. */
#define TEXT_LIMIT ((size_t)1 << 20)

void frame_pool_release(struct frame_pool *pool)
{
	map_release(&pool->texts, free);
	map_release(&pool->frames, free);
	map_release(&pool->demangled, NULL);
	demangler_release(&pool->demangler);
}

const char *frame_pool_text(struct frame_pool *pool, const char *text, size_t length)
{
	uint64_t key = 0;
	char *kept;

	length = strnlen(text, min_u64(length, TEXT_LIMIT));
	for (size_t i = 0; i < length; i++)
		key = hash_mix(key, (uint8_t)text[i]);
	for (; (kept = map_get(&pool->texts, key)); key++) {
		if (strncmp(kept, text, length) == 0 && !kept[length])
			return kept;
	}
	kept = xstrndup(text, length);
	map_put(&pool->texts, key, kept);
	return kept;
}

const char *frame_pool_symbol(struct frame_pool *pool, const char *name, size_t length)
{
	AUTO_BUFFER struct buffer readable = {0};
	const char *raw = frame_pool_text(pool, name, length);
	const char *shown = map_get(&pool->demangled, (uintptr_t)raw);

	if (shown)
		return shown;
	shown = demangle(&pool->demangler, raw, &readable)
			? frame_pool_text(pool, readable.data, readable.length)
			: raw;
	map_put(&pool->demangled, (uintptr_t)raw, (void *)shown);
	return shown;
}

static bool frame_equal(const struct frame *a, const struct frame *b)
{
	return a->module == b->module && a->offset == b->offset && a->symbol == b->symbol &&
	       a->symbol_offset == b->symbol_offset && a->file == b->file && a->line == b->line &&
	       a->inlined == b->inlined && a->kind == b->kind;
}

const struct frame *frame_pool_get(struct frame_pool *pool, const struct frame *like)
{
	uint64_t key =
		hash_mix(hash_mix(hash_mix(0, like->offset), (uintptr_t)like->module),
			 (uintptr_t)like->symbol + ((uintptr_t)like->file << 16) + like->line);
	struct frame *frame;

	for (; (frame = map_get(&pool->frames, key)); key++) {
		if (frame_equal(frame, like))
			return frame;
	}
	frame = xcalloc(1, sizeof *frame);
	*frame = *like;
	frame->id = (uint32_t)pool->frames.count;
	map_put(&pool->frames, key, frame);
	return frame;
}

const struct frame *frame_pool_kernel(struct frame_pool *pool, const char *text)
{
	const char *plus = strchr(text, '+');
	const char *module = strchr(text, '[') ? strchr(text, '[') : KERNEL_MODULE;
	struct frame frame = {.module = frame_pool_text(pool, module, strlen(module)),
			      .kind = FRAME_KERNEL};

	if (plus) {
		frame.symbol = frame_pool_text(pool, text, (size_t)(plus - text));
		frame.offset = frame.symbol_offset = strtoull(plus + 1, NULL, 16);
	}
	return frame_pool_get(pool, &frame);
}
