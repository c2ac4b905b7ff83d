/* The files that a run has created, written, removed, read, or looked for in vain. */
#pragma once

#include "base/name_table.h"
#include "emit/fields.h"
#include "event/event.h"

/* All zero to begin with. */
struct files {
	struct name_table changed, read; /* Apart, so that reads cannot crowd changes out. */
	struct name_table sought;        /* By the last part of the path. */
	uint64_t noise;
};

/* Whether it is one that any program reads as it starts: the loader's, the locale's or the
 * kernel's. */
bool file_is_noise(const char *path);
/* For a call that has returned. */
void files_note(struct files *files, const struct event *exit);
void files_note_found(struct files *files, const char *path);
void files_write(struct fields out, const struct files *files, bool is_full);
void files_release(struct files *files);
