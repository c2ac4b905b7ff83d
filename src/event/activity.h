/* What a thread does between its calls. */
#pragma once

#include "event/source.h"

#define MARKER_MAX_ARGS 12

/* Recordings store these values: only append. */
enum marker_value_kind {
	MARKER_SIGNED,
	MARKER_UNSIGNED,
	MARKER_HEX,
	MARKER_POINTER,
	MARKER_STRING,      /* Its address; the event's source has the bytes. */
	MARKER_FLOAT,       /* The bits of a double. */
	MARKER_UNAVAILABLE, /* It could not be read. */
};

struct marker_hit {
	const char *name; /* "provider:name" */
	size_t count;
	struct marker_value {
		enum marker_value_kind kind;
		uint64_t value;
	} values[MARKER_MAX_ARGS];
};

double marker_float(uint64_t bits);
/* With as few digits as tell it from its neighbours. */
void marker_spell_float(struct buffer *text, uint64_t bits);

struct page_fault {
	bool major;
	remote_ptr address;
	const char *mapping; /* A path, "[heap]", "[stack]" or "[anonymous]"; NULL if unknown. */
	uint64_t offset;     /* In the file, if it is one. */
};

static inline bool page_fault_is_in_file(const struct page_fault *fault)
{
	return fault->mapping && *fault->mapping == '/';
}

/* Recordings store these values: only append. */
enum loss_kind {
	LOST_SWITCHES,
	LOST_PAGE_FAULTS,
	LOST_SAMPLES,
	LOST_CALLS,
	LOST_SIGNALS,
	LOST_OPERATIONS,
	LOSS_KIND_COUNT,
};

/* Such a loss has a line in the trace. The others are only added up. */
static inline bool loss_is_marked(enum loss_kind kind)
{
	return kind >= LOST_CALLS;
}

struct loss_names {
	const char *key; /* In JSON. */
	const char *plural;
};

extern const struct loss_names loss_names[LOSS_KIND_COUNT];
