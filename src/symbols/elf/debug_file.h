/* Finds the separate files that hold what was stripped from a module. */
#pragma once

#include "base/buffer.h"
#include "symbols/elf/image.h"

#include <sys/types.h>

struct debuginfod;

struct debug_search {
	pid_t tid;                     /* Its root is searched after ours. */
	struct debuginfod *debuginfod; /* NULL unless the user has asked for it. */
	struct build_id awaited;       /* Set to what debuginfod has not delivered. */
};

struct debug_file {
	struct image *image; /* NULL if none was found. */
	int fd;
	struct buffer path;
};

/* The debug file of IMAGE, which is at PATH: by build id, by .gnu_debuglink or from debuginfod. */
struct debug_file debug_file_find(struct debug_search *search, struct image *image,
				  const char *path);

/* The file with the DWARF that IMAGE shares with others, as dwz makes it. */
struct debug_file debug_file_find_shared(struct debug_search *search, struct image *image,
					 const char *path);

/* Ends the reading. The image stays the caller's. */
void debug_file_close(struct debug_file *file);
