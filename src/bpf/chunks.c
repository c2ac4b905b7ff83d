#include "bpf/chunks.h"

#include <limits.h>
#include <sys/sysmacros.h>

#include "event/source.h"

/* No architecture has smaller pages, and the programs step by these. */
#define PAGE_STEP 4096
#define KERNEL_MINOR_BITS 20

typedef bool chunk_test(const struct chunk *chunk, uint64_t key);

static inline const struct chunk *search(struct chunks *chunks, chunk_test *matches, uint64_t key)
{
	size_t offset = chunks->last;

	while (chunks->bytes.length) {
		const struct chunk *chunk = (const struct chunk *)(chunks->bytes.data + offset);

		if (matches(chunk, key)) {
			chunks->last = offset;
			return chunk;
		}
		offset += CHUNK_SIZE(chunk->length);
		if (offset == chunks->bytes.length)
			offset = 0;
		if (offset == chunks->last)
			break;
	}
	return NULL;
}

const struct chunk *chunks_find_kind(const struct chunks *chunks, enum chunk_kind kind)
{
	const struct chunk *chunk = chunks_next(chunks, NULL);

	while (chunk && chunk->kind != kind)
		chunk = chunks_next(chunks, chunk);
	return chunk;
}

static bool is_file(const struct chunk *chunk, uint64_t fd)
{
	return chunk->kind == CHUNK_FILE && chunk->key == fd;
}

const struct chunk *chunks_find_file(struct chunks *chunks, uint32_t fd)
{
	return search(chunks, is_file, fd);
}

static bool is_in_page(const struct chunk *chunk, uint64_t address)
{
	return address / PAGE_STEP == chunk->key / PAGE_STEP;
}

static bool tells_of(const struct chunk *chunk, uint64_t address)
{
	return chunk->kind == CHUNK_FAULT
		       ? is_in_page(chunk, address)
		       : chunk->kind < CHUNK_FAULT && address - chunk->key < chunk->length;
}

static bool tells_at_once(const struct chunk *chunk, uint64_t address)
{
	return tells_of(chunk, address) && !chunk->is_retry;
}

static bool tells_on_retry(const struct chunk *chunk, uint64_t address)
{
	return tells_of(chunk, address) && chunk->is_retry;
}

const struct chunk *chunks_find_memory(struct chunks *chunks, uint64_t address, bool of_retry)
{
	return of_retry ? search(chunks, tells_on_retry, address)
			: search(chunks, tells_at_once, address);
}

static bool is_pristine(const struct chunk *chunk, uint64_t address)
{
	const struct captured_region *region = chunk_contents(chunk);

	return chunk->kind == CHUNK_COLD && !chunk->is_retry && region->is_pristine &&
	       (region->is_untouched ? region->start <= address && address < region->end
				     : is_in_page(chunk, address));
}

const struct chunk *chunks_find_pristine(struct chunks *chunks, uint64_t address)
{
	return search(chunks, is_pristine, address);
}

/* Memory that went straight into the ring may have overtaken some of the parts. */
const struct chunk *chunks_next_part(const struct chunks *chunks, const struct chunk *owner)
{
	const struct chunk *next = chunks_next(chunks, owner);

	while (next && next->kind == CHUNK_MEMORY)
		next = chunks_next(chunks, next);
	return next && (next->kind == CHUNK_SOCKET || next->kind == CHUNK_COMPONENT) ? next : NULL;
}

bool chunks_spell_path(const struct chunks *chunks, const struct chunk *owner, uint8_t flags,
		       struct buffer *path)
{
	char text[PATH_MAX - 1];
	char *const end = text + sizeof text;
	char *start = end;

	for (const struct chunk *part = owner; (part = chunks_next_part(chunks, part));) {
		if (part->length >= (size_t)(start - text))
			return false;
		start -= part->length;
		memcpy(start, chunk_contents(part), part->length);
		*--start = '/';
	}
	path->length = 0;
	buffer_add(path, start == end ? "/" : start, start == end ? 1 : (size_t)(end - start));
	/* Anonymous memory with a name, such as a memfd, has no place in any folder. */
	if (flags)
		buffer_add_text(path, DELETED_MARK);
	return true;
}

dev_t device_from_kernel(uint32_t device)
{
	return makedev(device >> KERNEL_MINOR_BITS, device & ((1U << KERNEL_MINOR_BITS) - 1));
}

struct named_region chunks_read_region(const struct chunks *chunks, const struct chunk *chunk,
				       struct buffer *name)
{
	const struct captured_region *region = chunk_contents(chunk);

	name->length = 0;
	if (region->inode)
		chunks_spell_path(chunks, chunk, region->path_flags, name);
	else if (region->is_vdso)
		buffer_add_text(name, "[vdso]");
	return (struct named_region){{region->start, region->end, region->offset,
				      device_from_kernel(region->device), region->inode,
				      region->is_executable, false, false},
				     region->is_known ? (char *)buffer_string(name) : NULL,
				     0};
}
