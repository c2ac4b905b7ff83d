/*
 * A source that remembers paths of descriptors and other processes' names, for 10 ms at most,
 * and only while nothing that is traced can have changed them. Asking /proc at every call
 * would make recording a third slower than printing.
 */
#pragma once

#include "record/format.h"

struct cached_fact {
	uint64_t expiry_ns;
	uint64_t epoch;
	enum fact_kind kind;
	uint64_t key;
	struct buffer value;
};

struct fact_cache {
	struct source source;
	const struct event *event;
	pid_t tid;
	uint64_t epoch; /* Facts from an earlier one are void. */

	bool follows_forks;
	bool keeps_names;
	bool keeps_paths; /* False once descriptors may be closed behind our back. */
	struct cached_fact slots[FACT_SLOT_COUNT];
};

void fact_cache_init(struct fact_cache *cache, bool follows_forks, bool keeps_paths,
		     bool keeps_names);
void fact_cache_release(struct fact_cache *cache);

/* For every event in turn. The cache then stands for its source, but has no stack. */
void fact_cache_attend(struct fact_cache *cache, const struct event *event);
