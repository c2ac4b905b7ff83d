/* The state that every decoder works with. */
#pragma once

#include "abi/types.h"
#include "decode/decode.h"
#include "emit/constants.h"

/* The arguments that are still to be decoded: the call's, and those of each case it is inside. */
struct cursor {
	struct {
		const struct item *next;
		const struct item *end;
	} levels[SWITCH_DEPTH_LIMIT + 1];
	unsigned depth;
};

/* What only the table walker touches. */
struct walk_state {
	/* The registers as ABI words in a row, so that arguments are read like a struct's fields.
	 */
	uint8_t registers[SYSCALL_MAX_ARGS * sizeof(uint64_t)];
	struct cursor cursor;
	bool is_finished;
	const struct item *changing;         /* The inout argument that the entry stopped after. */
	const struct signature *result;      /* The innermost one that has a result. */
	uint64_t on_entry[SYSCALL_MAX_ARGS]; /* What inout scalars held, by register. */
	int32_t directory;       /* The last dirfd, which a path after it starts from. */
	uint64_t kept;           /* What the field that is marked so held on entry. */
	unsigned on_entry_known; /* A bit for each of those. */

	/* What is left of the limits that a hostile program could otherwise exceed. */
	uint64_t bytes_left;
	uint32_t elements_left;
	unsigned nesting;
	bool has_unmarked_miss; /* Something was not captured, and no address has said so. */

	struct buffer text; /* The string that is being decoded. */
};

struct decoder {
	struct emitter *out;
	const struct decode_options *options;
	struct source *source;
	const struct call *call; /* NULL for a signal. */
	enum abi abi;
	bool exiting;

	/* For hooks to carry from a call's entry to its exit. Each entry starts them out empty. */
	uint64_t saved[4];
	struct buffer saved_bytes;

	struct walk_state walk;
};

static inline unsigned word_size(const struct decoder *d)
{
	return abi_word_size(d->abi);
}

/* For the operand value_kept. */
static inline void keep_value(struct decoder *d, uint64_t value)
{
	d->walk.kept = value;
}

/* False on entry. */
static inline bool call_succeeded(const struct decoder *d)
{
	return d->exiting && !d->call->error;
}

/* A decoder that can reach itself brackets its work with these. False means too deep: stop. */
bool enter_nested(struct decoder *d);
void leave_nested(struct decoder *d);
