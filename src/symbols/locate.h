/*
 * Finds the files behind a process's mappings. The process may have put anything at a path, and
 * nothing here waits for a mount that has stalled: see file_worker.h.
 */
#pragma once

#include "proc/maps.h"

/* The ways to reach a mapped file, in the order that they are tried. */
enum route {
	ROUTE_OUR_ROOT,   /* The kernel names even a chrooted process's files from our root. */
	ROUTE_THEIR_ROOT, /* For another mount namespace. */
	ROUTE_EXECUTABLE, /* Also when it is deleted. */
	ROUTE_MAP_FILES,  /* Any file, but only with privilege. */
	ROUTE_NONE,
};

struct mapped_file {
	pid_t tid;
	const struct region *region;
	const char *path;
};

/* Inode numbers are reused and files are overwritten, so a number alone does not identify one. */
struct file_version {
	uint64_t device, inode, size, changed_ns; /* The ctime, which "cp -p" cannot preserve. */
};

struct file_location {
	enum route route; /* The first that leads to the very file that is mapped. */
	struct file_version version;
	uint64_t written_ns; /* The mtime. */
	bool is_program;     /* It is the process's executable. */
	bool is_local;
	bool is_stalled; /* That is why there is no route. */
};

struct file_location locate_file(const struct mapped_file *file);

/* Whether its route still leads to that version of the file, or there is no telling. */
bool locate_again(const struct mapped_file *file, const struct file_location *location);

/* Opens that version of the file for reading, or returns -1. */
int locate_open(const struct mapped_file *file, const struct file_location *location);

/* Whether the kernel still shows this path for exactly this range. Needs no privilege. */
bool locate_is_still_mapped(const struct mapped_file *file);

/*
 * Opens for reading a regular file at a PATH that the process of TID has a say in, by one of the
 * first two routes, or returns -1. It reaches only what that process's user could read.
 */
int locate_open_path(pid_t tid, enum route route, const char *path);

/* The same for a PATH that is ours or the user's. */
int locate_open_trusted(const char *path);

/* Whether a path in our root can mean to the process what it means to us. */
bool locate_shares_mounts(pid_t tid);
/* Whether the program at PATH would give whoever runs it privileges that we lack. */
bool locate_grants_privileges(const char *path);

/* Whether PATH, its last link not followed, is the file with that inode. */
bool locate_names_inode(const char *path, uint64_t inode);
