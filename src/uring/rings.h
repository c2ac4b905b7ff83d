/*
 * A process's rings, read from its memory while one of its threads is stopped.
 *
 * What is about to be submitted is there at the entry of io_uring_enter. Completions stay in their
 * queue until it wraps round, so they are found at any later stop, even if the program has taken
 * them by then.
 */
#pragma once

#include "uring/operations.h"

#include <linux/io_uring.h>

struct uring {
	uint64_t inode;
	struct io_uring_params params;
	remote_ptr queues, sqes; /* 0 until they are found. */
	bool predates_attach;    /* So its flags are not known. */
	uint32_t next_submission, next_completion;
	bool has_said_so;
};

/* At the exit of io_uring_setup. */
void uring_begin(struct uring *ring, struct source *source, remote_ptr params);
/* False if it cannot be read; the reason is said. FD is -1 if it is not known. */
bool uring_locate(struct uring *ring, const struct event *now, int fd);
/* TO_SUBMIT is 0 except at the entry of io_uring_enter. */
void uring_look(struct uring *ring, struct operations *operations, const struct event *now,
		uint32_t to_submit);
