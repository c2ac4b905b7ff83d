#include "locks/shared_owner.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"
#include "proc/maps.h"
#include "proc/threads.h"

/* An answer is used for this many times as long as it took to find. */
#define LIFE_FACTOR 20

static bool may_map(pid_t tid, const struct region *wanted)
{
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct region region;

	if (proc_read(tid, "maps", &listing) < 0)
		return proc_has_thread(tid);
	for (const char *line = buffer_string(&listing); maps_next(&line, &region, &name);) {
		if (region.shared && region.inode == wanted->inode &&
		    region.device == wanted->device)
			return true;
	}
	return false;
}

static pid_t only_candidate(const struct region *region, pid_t id)
{
	AUTO_FREE pid_t *namesakes = proc_list_namesakes(id);
	size_t count = 0;
	pid_t found = 0;

	for (const pid_t *tid = namesakes; *tid; tid++) {
		if (may_map(*tid, region)) {
			found = *tid;
			count++;
		}
	}
	return count == 1 ? found : 0;
}

static void look_up(struct remembered_owner *slot)
{
	AUTO_BUFFER struct buffer listing = {0};
	struct region region;

	proc_read(slot->waiter, "maps", &listing);
	slot->is_shared = maps_search(&listing, slot->word, &region, NULL) && region.shared;
	slot->owner = slot->is_shared ? only_candidate(&region, slot->id) : 0;
	/* Two containers' threads often have the same tid, and seldom does one wait for itself. */
	if (slot->owner == slot->waiter && !proc_sees_all_processes())
		slot->owner = 0;
}

bool shared_owner_find(struct shared_owners *owners, pid_t waiter, remote_ptr word, pid_t id,
		       pid_t *owner)
{
	uint64_t hash = hash_mix(hash_mix(hash_mix(0, word), (uint64_t)waiter), (uint64_t)id);
	struct remembered_owner *slot = &owners->slots[hash % REMEMBERED_OWNERS];
	uint64_t start_ns = clock_ns(CLOCK_MONOTONIC);

	if (slot->waiter != waiter || slot->word != word || slot->id != id ||
	    start_ns >= slot->expiry_ns) {
		*slot = (struct remembered_owner){.waiter = waiter, .id = id, .word = word};
		look_up(slot);
		slot->expiry_ns = start_ns + LIFE_FACTOR * (clock_ns(CLOCK_MONOTONIC) - start_ns);
	}
	*owner = slot->owner;
	return slot->is_shared;
}
