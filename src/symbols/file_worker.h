/*
 * The process that touches the traced program's files in the tracer's place.
 *
 * Any path may lead through a mount that has stalled, and a thread that waits for a FUSE server
 * cannot even be killed: it would keep utrace from ending. So paths are looked up in a side
 * process. It hands over files of local file systems as they are, and copies of the others.
 */
#pragma once

#include "proc/maps.h"

#include <limits.h>
#include <sys/stat.h>

/* Goes to the worker and comes back, so it holds no pointers to data. */
struct file_job {
	void (*work)(struct file_job *job);
	pid_t tid;
	struct region region;
	int choice;         /* For WORK to read or set. */
	bool verdict;       /* The same. */
	struct stat status; /* The same. */
	bool is_local;      /* See file_job_note_system. */
	int fd;             /* A regular file that WORK has opened for reading, or -1. */
	char path[PATH_MAX];
};

void file_job_init(struct file_job *job, void (*work)(struct file_job *job), pid_t tid,
		   const char *path);

/*
 * False, with the job unchanged, if it has stalled; that is said once. What stalls is taken to be
 * the device of its region, or else the folder of its path.
 */
bool file_job_run(struct file_job *job);

/* For WORK: sets is_local if the file system of FD has no server, and can be used directly. */
void file_job_note_system(struct file_job *job, int fd);
