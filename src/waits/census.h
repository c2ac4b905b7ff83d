/* The processes in sight, and what they hold. */
#pragma once

#include "base/map.h"
#include "proc/family.h"
#include "waits/waits.h"

struct census_process {
	struct relative is;
	pid_t viewer; /* A thread that lives. */
	bool hides_files;
	enum {
		KIN_UNKNOWN,
		KIN_VISIBLE,
		KIN_HIDDEN
	} hidden_kin;
};

/* One descriptor, or with an fd of -1 one mapping. */
struct holding {
	const struct census_process *process;
	int fd;
	struct holding *next;
	/* Read by holding_is_file. */
	bool is_examined;
	int flags;
	uint64_t inode, device;
};

struct census {
	struct map processes; /* By pid. */
	struct map files;     /* By a hash of the last part of the link. */
	struct map mappings;  /* The shared ones, by inode and device. */
	struct map sockets;   /* See socket_table.h. */
	bool has_processes, has_files, has_mappings;
};

const struct map *census_processes(struct census *census);
/* NULL if it is not known. */
const struct census_process *census_process(struct census *census, pid_t pid);
/* Includes all descriptors whose link in /proc is LINK, under any root, and may include others. */
struct holding *census_files_like(struct census *census, const char *link);
const struct holding *census_mappings_of(struct census *census, dev_t device, uint64_t inode);
/* Whether a process that hides its files may have inherited one that PID has. */
bool census_has_hidden_kin(struct census *census, pid_t pid);
