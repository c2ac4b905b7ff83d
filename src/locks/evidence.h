/* What there is to go by in telling a wait's lock, and what that shows. */
#pragma once

#include "locks/futex_wait.h"
#include "unwind/unwinder.h"

struct evidence {
	struct futex_wait wait;
	struct source *memory;
	const struct unwind_registers *registers;
	unsigned word_size;
};

struct sighting {
	enum lock_kind kind;
	remote_ptr object; /* 0 if only the word is known. */
	pid_t holder;      /* As the program sees it, and not checked. */
	bool needs_holder; /* The kind is to be believed only if the holder is a real thread. */
};

static inline bool evidence_read(const struct evidence *evidence, remote_ptr address, void *into,
				 size_t length)
{
	return evidence->memory->read(evidence->memory, address, into, length) == length;
}

/* These give 0 for what cannot be read. */
static inline uint32_t evidence_int(const struct evidence *evidence, remote_ptr address)
{
	uint32_t value;

	return evidence_read(evidence, address, &value, sizeof value) ? value : 0;
}

static inline uint64_t evidence_word(const struct evidence *evidence, remote_ptr address)
{
	uint64_t value = 0;

	return evidence_read(evidence, address, &value, evidence->word_size) ? value : 0;
}

/* Word INDEX of a copy of the program's memory. */
static inline uint64_t evidence_word_in(const struct evidence *evidence, const uint8_t *copy,
					size_t index)
{
	uint64_t value = 0;

	if (evidence->word_size == sizeof value)
		memcpy(&value, copy + index * sizeof value, sizeof value);
	else
		memcpy(&value, copy + index * sizeof(uint32_t), sizeof(uint32_t));
	return value;
}
