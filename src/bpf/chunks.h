/* Finding things among a record's chunks. */
#pragma once

#include <stdbool.h>

#include "base/buffer.h"
#include "bpf/records.h"
#include "symbols/maps/region_map.h"

struct chunks {
	struct bytes bytes;
	size_t last; /* Searches start here: decoders ask in much the order of the plan. */
};

static inline const void *chunk_contents(const struct chunk *chunk)
{
	return chunk + 1;
}

/* The one after CHUNK, or the first after NULL. NULL at the end. */
static inline const struct chunk *chunks_next(const struct chunks *chunks,
					      const struct chunk *chunk)
{
	const uint8_t *next =
		chunk ? (const uint8_t *)chunk + CHUNK_SIZE(chunk->length) : chunks->bytes.data;

	return next != chunks->bytes.data + chunks->bytes.length ? (const struct chunk *)next
								 : NULL;
}

/* Each gives NULL if there is none. */
const struct chunk *chunks_find_kind(const struct chunks *chunks, enum chunk_kind kind);
const struct chunk *chunks_find_file(struct chunks *chunks, uint32_t fd);
/* Bytes, a string or a fault. */
const struct chunk *chunks_find_memory(struct chunks *chunks, uint64_t address, bool of_retry);
/* A cold page whose mapping still has the bytes that it was made with at ADDRESS. */
const struct chunk *chunks_find_pristine(struct chunks *chunks, uint64_t address);

/* What follows the file or region OWNER and belongs to it: a socket, or a component. */
const struct chunk *chunks_next_part(const struct chunks *chunks, const struct chunk *owner);
/* Replaces PATH with that of OWNER, as /proc has it. False if it is too long for that. */
bool chunks_spell_path(const struct chunks *chunks, const struct chunk *owner, uint8_t flags,
		       struct buffer *path);
/* Its name is in NAME. */
struct named_region chunks_read_region(const struct chunks *chunks, const struct chunk *chunk,
				       struct buffer *name);

dev_t device_from_kernel(uint32_t device);
