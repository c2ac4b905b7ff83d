/* Lists of ids as /proc itself numbers them. Only for this folder. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* The numbered entries of the folder at PATH, ending in 0 and to be freed. */
pid_t *proc_list_entries(const char *path);

/* The id at LEVEL, counted from 0, of a line of STATUS such as NSpid; 0 if there is none. */
pid_t proc_id_at(struct buffer *status, const char *key, unsigned level);
