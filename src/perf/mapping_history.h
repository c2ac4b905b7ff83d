/*
 * What a process had mapped at the moment of a perf record, though it has run on since. It starts
 * as the listing in /proc, and is told of each change in time order. Unmapping is never told, and
 * need not be: nothing happens at such an address until it is mapped again.
 */
#pragma once

#include "symbols/maps/region_map.h"

struct mapping_history {
	struct region_map regions;
	remote_ptr heap_start;
	size_t prune_at;
	bool is_partial; /* Its owner sets this while some thread's changes are not told. */
	bool has_gap;    /* Changes were lost, at some time before `later` was read. */

	/* The moment that it has come to, and a thread through which to look at the process. */
	uint64_t now_ns;
	pid_t tid;

	/* A listing from after that moment, unless later_until_ns is 0. */
	struct region_map later;
	uint64_t later_from_ns, later_until_ns;
};

/* TID is stopped. */
void mapping_history_init(struct mapping_history *history, pid_t tid);
/* For a child of a process that has run on since. */
void mapping_history_init_like(struct mapping_history *history, pid_t tid,
			       const struct mapping_history *parent);
void mapping_history_release(struct mapping_history *history);

/* Moves on to the moment of a record of TID. The rest are about that moment. */
void mapping_history_advance(struct mapping_history *history, pid_t tid, uint64_t time_ns);

/* NAME is as in a listing, or NULL if it is not known what is there. */
void mapping_history_add(struct mapping_history *history, const struct region *region,
			 const char *name);
void mapping_history_remap(struct mapping_history *history, remote_ptr from, remote_ptr to,
			   uint64_t length);
/* Changes from now on may have been lost. */
void mapping_history_note_gap(struct mapping_history *history);
/* Has it start again from a fresh listing, once it has come to the present. */
void mapping_history_refresh(struct mapping_history *history);

/* NULL if it is not known. Valid until the history is next changed or advanced. */
const struct named_region *mapping_history_find(struct mapping_history *history,
						remote_ptr address);
/* What is there at present, or was a moment ago. */
const struct named_region *mapping_history_find_later(struct mapping_history *history,
						      remote_ptr address);
/* Whether the process still has REGION at ADDRESS, so that its memory there can be read. */
bool mapping_history_still_holds(struct mapping_history *history, const struct named_region *region,
				 remote_ptr address);
