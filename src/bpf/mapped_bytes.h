/*
 * Reads what a mapping held when it was made, from its file.
 *
 * That serves for a page that the program has not touched, and for code. It needs no access to the
 * process, which may have ended or run another program by now.
 */
#pragma once

#include "symbols/maps/region_map.h"

/* All zero to begin with. It keeps the last file open. */
struct mapped_bytes {
	bool has_file;
	struct region file;
	int fd;
};

/* TID has mapped it. Returns 0 if the file cannot be had as it was at that moment. */
size_t mapped_bytes_read(struct mapped_bytes *reader, pid_t tid, const struct named_region *mapping,
			 uint64_t realtime_ns, remote_ptr address, void *into, size_t length);
/* An open file would keep its mount busy. */
void mapped_bytes_rest(struct mapped_bytes *reader);
