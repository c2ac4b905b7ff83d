/* What the kernel says is mapped where in a process. */
#pragma once

#include "abi/abi.h"
#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

struct region {
	remote_ptr start, end;
	uint64_t offset; /* Of its start, in the file. */
	dev_t device;
	uint64_t inode; /* 0 without a file. */
	bool executable;
	bool writable, shared; /* Known only from a listing. */
};

bool region_equal(const struct region *a, const struct region *b);

/* Returns an fd for maps_query, or -1. It stays with the old address space after an execve. */
int maps_open(pid_t tid);

/*
 * The region that holds ADDRESS, and its name unless NAME is NULL. Returns 0 or a negative errno
 * value: -ENOENT if nothing is there, -ENOTTY before Linux 6.11.
 */
int maps_query(int fd, remote_ptr address, struct region *region, struct buffer *name);

/* The slow way, for any kernel: searches LISTING, the text of /proc/TID/maps. */
bool maps_search(struct buffer *listing, remote_ptr address, struct region *region,
		 struct buffer *name);

/* By whichever way the kernel has, for a single question. */
bool maps_find(pid_t tid, remote_ptr address, struct region *region, struct buffer *name);

/* Reads the line at *CURSOR of such a listing, and moves on. False at the end. */
bool maps_next(const char **cursor, struct region *region, struct buffer *name);

/* Where the first byte of REGION's file is mapped, or 0. */
remote_ptr maps_file_start(struct buffer *listing, const struct region *region);
/* Where the last code of REGION's file before it is mapped, or 0. */
remote_ptr maps_file_code(struct buffer *listing, const struct region *region);
