/* Answers a decoder's questions about a descriptor from what was captured of it. */
#pragma once

#include "bpf/chunks.h"
#include "event/source.h"

/* FILE is a CHUNK_FILE among CHUNKS. As fact_look_up otherwise. */
bool file_fact(const struct chunks *chunks, const struct chunk *file, enum fact_kind kind,
	       struct buffer *value);
