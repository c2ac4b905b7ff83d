/*
 * Arrays, with their brackets, the cut at -s and the mark where memory ends:
 *
 *	struct array array;
 *
 *	for (array_at(d, &array, address, count, size); array_next(d, &array);)
 *		decode_something(d, array.element.bytes);
 */
#pragma once

#include "decode/memory.h"
#include "emit/constants.h"

struct array {
	remote_ptr address;
	const uint8_t *local; /* The elements, if they have been read already. */
	uint64_t count;
	size_t element_size;
	uint64_t limit;    /* How many are shown. May be changed before the first element. */
	bool ends_at_zero; /* An element of zero bytes ends it. May be set likewise. */
	uint64_t taken;    /* Including the current element. */
	bool has_fault;
	struct fetched element;
};

void array_at(const struct decoder *d, struct array *array, remote_ptr address, uint64_t count,
	      size_t element_size);
/* Over the whole elements in BYTES. */
void array_in(const struct decoder *d, struct array *array, struct bytes bytes,
	      size_t element_size);

/* Once this has returned false, the whole array has been emitted, or its address. */
bool array_next(struct decoder *d, struct array *array);

/* For a list that is walked by hand: false, after emitting "...", when the call has had too many.
 */
bool admit_element(struct decoder *d);

bool is_all_zero(struct bytes bytes);

/* An element that text shows as [NAME]=VALUE. JSON has the plain value. */
void emit_named_element(struct decoder *d, const struct constant_table *names, uint64_t index,
			uint64_t value, enum number_style style);

/* After the last array_next: it had elements, and all that were to be shown could be read. */
static inline bool array_was_read(const struct array *array)
{
	return array->count && !array->has_fault;
}
