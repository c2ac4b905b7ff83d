/* What markers have changed in one address space: breakpoints for nops, and raised semaphores. */
#pragma once

#include "symbols/sdt/catalog.h"

struct address_range {
	remote_ptr start, end;
};

#define EVERY_ADDRESS ((struct address_range){0, UINT64_MAX})

struct patch_site {
	remote_ptr address;
	const struct sdt_marker *marker;
};

struct patches {
	size_t users;
	/* /proc/TID/mem, or -1. It needs no stopped thread, and never leads to another program. */
	int memory;
	struct map sites; /* By address. They stay after the undoing, for traps on their way. */
	struct map semaphores; /* By address. */
	bool undone;           /* For good: nothing more is patched. */
	bool traps_are_over;   /* Every thread that matters has stopped since the undoing. */
	bool out_of_reach;     /* Copied from patched memory, and we may not write to it. */
	bool awaits_scan;      /* Attached to, and not all of its threads are ours yet. */
};

/* These return one with one user. */
struct patches *patches_new(void);
/* For process CHILD, which has a copy of the memory and has not run yet. */
struct patches *patches_copy(const struct patches *parent, pid_t child);
/* The same if its parent is not known: every breakpoint on a wanted marker counts as ours. */
struct patches *patches_recognize(struct sdt_catalog *catalog, pid_t child);
/* The last user's memory is gone, or has been restored. */
void patches_drop(struct patches *patches);

/* Whether to undo them, because the trace and the next child need the descriptor's place. */
bool patches_lack_descriptor(const struct patches *patches);

/* Patches the wanted markers of the code that TID has mapped in RANGE. */
void patches_apply(struct patches *patches, struct sdt_catalog *catalog, pid_t tid,
		   struct address_range range);

/* These restore and forget what is in a range that is about to be unmapped. */
void patches_remove_sites(struct patches *patches, pid_t tid, struct address_range range);
void patches_remove_semaphores(struct patches *patches, pid_t tid, struct address_range range);

/* Restores everything. If that fails through TID, a call with another thread may succeed. */
bool patches_undo(struct patches *patches, pid_t tid);

static inline const struct patch_site *patches_find(const struct patches *patches,
						    remote_ptr address)
{
	return map_get(&patches->sites, address);
}
