/*
 * The files of /proc, by the ids that utrace's own calls take.
 *
 * /proc shows the pid namespace of whoever mounted it. After "unshare -pf" that is an outer one,
 * where our tids name strangers, so each tid is translated to its entry. A /proc that does not
 * show utrace itself, or none at all, has no entries. Nothing outside this folder spells a path in
 * /proc, or takes an id from its text.
 */
#pragma once

#include "base/buffer.h"

#include <dirent.h>
#include <sys/stat.h>
#include <sys/types.h>

/* In place of a tid. */
#define PROC_SELF INT32_MIN

/* In a bare chroot, root can have a /proc that is mounted nowhere, and so seen by no one else. */
void proc_mount_if_missing(void);
/* What the paths into /proc are relative to, and how they begin. */
int proc_base(void);
const char *proc_top(void);
DIR *proc_open_folder(const char *path);

bool proc_is_usable(void);
/* By how many levels the namespace of /proc lies outside ours: 0 as a rule. */
unsigned proc_outer_levels(void);

/* Between our ids and those of /proc. They return 0 if there is none. */
pid_t proc_entry_of(pid_t tid);
pid_t proc_tid_of(pid_t entry);

/* Replaces PATH with that of file NAME of TID. Without an entry, it leads nowhere. */
const char *proc_path(struct buffer *path, pid_t tid, const char *name);

/* As open, with O_CLOEXEC, and as stat. */
int proc_open(pid_t tid, const char *name, int flags);
int proc_stat(pid_t tid, const char *name, struct stat *status);
/* These replace the buffer's contents, and return 0 or a negative errno value. */
int proc_read(pid_t tid, const char *name, struct buffer *contents);
int proc_read_link(pid_t tid, const char *name, struct buffer *target);

/* The text after "KEY:" and its blanks in a file such as status, or NULL. */
const char *proc_field(struct buffer *contents, const char *key);

/* The text of /proc/locks, whose ids are those of /proc. */
int proc_read_locks(struct buffer *contents);
/* A number in /proc/sys/kernel. */
long proc_kernel_setting(const char *name, long if_unknown);
