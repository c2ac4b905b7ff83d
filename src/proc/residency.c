#include "proc/residency.h"

#include "base/files.h"
#include "base/hash.h"
#include "proc/entry.h"
#include "proc/maps.h"

#include <fcntl.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define WINDOW_PAGES 64
#define WINDOW_COUNT 256
#define PRESENT_OR_SWAPPED (UINT64_C(3) << 62)

/* A page that was there is taken to stay, so that most reads cost no further call. */
struct window {
	pid_t tid;
	uint64_t number;
	uint64_t resident; /* A bit for each page. */
};

static struct window windows[WINDOW_COUNT];
static struct {
	pid_t tid;
	int fd;
} pagemap = {.fd = -1};

static void switch_pagemap(pid_t tid)
{
	close_variable(&pagemap.fd);
	pagemap.tid = tid;
	pagemap.fd = tid ? proc_open(tid, "pagemap", O_RDONLY) : -1;
}

static uint64_t read_window(pid_t tid, uint64_t number)
{
	uint64_t entries[WINDOW_PAGES];
	uint64_t resident = 0;

	if (pagemap.tid != tid)
		switch_pagemap(tid);
	if (pread(pagemap.fd, entries, sizeof entries, (off_t)(number * sizeof entries)) !=
	    sizeof entries)
		return UINT64_MAX;
	for (unsigned i = 0; i < WINDOW_PAGES; i++)
		resident |= (uint64_t)((entries[i] & PRESENT_OR_SWAPPED) != 0) << i;
	return resident;
}

static bool is_resident(pid_t tid, uint64_t page)
{
	uint64_t number = page / WINDOW_PAGES, bit = UINT64_C(1) << page % WINDOW_PAGES;
	struct window *window =
		&windows[hash_mix(hash_mix(0, number), (uint64_t)tid) % WINDOW_COUNT];

	if (window->tid != tid || window->number != number || !(window->resident & bit))
		*window = (struct window){tid, number, read_window(tid, number)};
	return window->resident & bit;
}

size_t resident_length(pid_t tid, remote_ptr address, size_t length)
{
	uint64_t page_size = (uint64_t)getpagesize();
	size_t done = 0;

	while (done < length && is_resident(tid, (address + done) / page_size))
		done += page_size - (address + done) % page_size;
	return min_u64(done, length);
}

dev_t residency_server_needed(pid_t tid, remote_ptr address, size_t length)
{
	struct region region;

	for (size_t done = 0; done < length; done = region.end - address) {
		done += resident_length(tid, address + done, length - done);
		if (done == length || !maps_find(tid, address + done, &region, NULL))
			break;
		/* A file system on a disk has the number of that disk. */
		if (region.inode && major(region.device) == 0)
			return region.device;
	}
	return 0;
}

void residency_forget(pid_t tid)
{
	if (!tid || tid == pagemap.tid)
		switch_pagemap(0);
	for (size_t i = 0; i < WINDOW_COUNT; i++) {
		if (!tid || windows[i].tid == tid)
			windows[i].tid = 0;
	}
}
