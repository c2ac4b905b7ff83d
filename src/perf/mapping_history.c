#include "perf/mapping_history.h"

#include "base/clock.h"
#include "base/memory.h"
#include "proc/threads.h"

#include <unistd.h>

#define HEAP_NAME "[heap]"
/* In /proc/TID/stat. */
#define START_BRK_FIELD 47
/* How many regions that have been unmapped may pile up. */
#define STALE_REGION_LIMIT 2048

static void plan_pruning(struct mapping_history *history)
{
	history->prune_at = 2 * history->regions.count + STALE_REGION_LIMIT;
}

void mapping_history_init(struct mapping_history *history, pid_t tid)
{
	*history = (struct mapping_history){.heap_start = proc_stat_field(tid, START_BRK_FIELD),
					    .tid = tid};
	region_map_read(&history->regions, tid);
	plan_pruning(history);
}

void mapping_history_init_like(struct mapping_history *history, pid_t tid,
			       const struct mapping_history *parent)
{
	*history = (struct mapping_history){
		.heap_start = parent->heap_start, .has_gap = parent->has_gap, .tid = tid};
	for (size_t i = 0; i < parent->regions.count; i++)
		region_map_put(&history->regions, &parent->regions.items[i]);
	plan_pruning(history);
}

void mapping_history_release(struct mapping_history *history)
{
	region_map_release(&history->regions);
	region_map_release(&history->later);
}

void mapping_history_refresh(struct mapping_history *history)
{
	history->later_from_ns = clock_ns(CLOCK_MONOTONIC);
	region_map_read(&history->later, history->tid);
	history->later_until_ns = clock_ns(CLOCK_MONOTONIC);
}

const struct named_region *mapping_history_find_later(struct mapping_history *history,
						      remote_ptr address)
{
	if (!history->later_until_ns)
		mapping_history_refresh(history);
	return region_map_find(&history->later, address);
}

/* A listing is not made at one instant, so what was mapped meanwhile overrides it. */
static void adopt_listing(struct mapping_history *history)
{
	history->later_until_ns = 0;
	if (!history->later.count)
		return;
	for (size_t i = 0; i < history->regions.count; i++) {
		if (history->regions.items[i].since_ns >= history->later_from_ns)
			region_map_put(&history->later, &history->regions.items[i]);
	}
	region_map_release(&history->regions);
	history->regions = history->later;
	history->later = (struct region_map){0};
	history->has_gap = false;
	plan_pruning(history);
}

void mapping_history_advance(struct mapping_history *history, pid_t tid, uint64_t time_ns)
{
	history->tid = tid;
	history->now_ns = time_ns;
	if (history->later_until_ns && time_ns > history->later_until_ns)
		adopt_listing(history);
}

/* The kernel tells of brk's memory before it has moved the break, and so gives it no name. */
static bool extends_heap(const struct mapping_history *history, const struct region *region)
{
	const struct named_region *below = region_map_find(&history->regions, region->start - 1);

	return (region->start <= history->heap_start && history->heap_start < region->end) ||
	       (below && below->name && strcmp(below->name, HEAP_NAME) == 0);
}

static void put(struct mapping_history *history, const struct region *region, const char *name)
{
	/* What replaced it may be among the losses. */
	bool is_doubtful = history->has_gap && history->now_ns < history->later_from_ns;

	region_map_put(&history->regions,
		       &(struct named_region){*region, is_doubtful ? NULL : (char *)name,
					      history->now_ns});
	if (history->regions.count > history->prune_at && !history->later_until_ns)
		mapping_history_refresh(history);
}

void mapping_history_add(struct mapping_history *history, const struct region *region,
			 const char *name)
{
	put(history, region, name && !*name && extends_heap(history, region) ? HEAP_NAME : name);
}

void mapping_history_remap(struct mapping_history *history, remote_ptr from, remote_ptr to,
			   uint64_t length)
{
	const struct named_region *old = mapping_history_find(history, from);
	AUTO_FREE char *name = old ? xstrdup(old->name) : NULL;
	struct region region = old ? old->region : (struct region){0};
	uint64_t page_size = (uint64_t)getpagesize();

	if (region.inode)
		region.offset += from - region.start;
	region.start = to;
	region.end = to + (length + page_size - 1) / page_size * page_size;
	put(history, &region, name);
}

void mapping_history_note_gap(struct mapping_history *history)
{
	history->has_gap = true;
	mapping_history_refresh(history);
}

const struct named_region *mapping_history_find(struct mapping_history *history, remote_ptr address)
{
	const struct named_region *known = region_map_find(&history->regions, address);

	if (known && !known->name)
		return NULL;
	if (!history->is_partial && !history->has_gap)
		return known;

	/* If the two differ, there is no telling on which side of this moment the change was. */
	const struct named_region *later = mapping_history_find_later(history, address);
	if (known && later)
		return named_regions_agree(known, later) ? known : NULL;
	if (history->has_gap)
		return NULL;
	return known ? known : later;
}

bool mapping_history_still_holds(struct mapping_history *history, const struct named_region *region,
				 remote_ptr address)
{
	const struct named_region *later = mapping_history_find_later(history, address);

	return later && named_regions_agree(region, later);
}
