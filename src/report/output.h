/* Where a report's text goes. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

struct sink;

struct output {
	int fd; /* Or -1: the file is opened for each flush, so that any number of them fit. */
	const char *name;
	bool eager;              /* The program may write there too, so nothing can wait. */
	bool is_beside_messages; /* They may be on the same terminal, so the order matters. */
	bool failed;
	struct buffer pending;
	struct output *common;   /* For a file of -ff: the output that it stands in for. */
	struct buffer used_tids; /* In that one: a bit for each file that this run has made. */
	/* The sink that leaves half lines here, if there is one. */
	struct sink *line_owner;
	void (*end_open_line)(struct sink *line_owner);
	void *half_line; /* That sink's note of whose it is. */
	/* For --grep, which takes the text from `pending`. */
	bool is_never_written;
	size_t last_prefix_length; /* Of the pid and the times on the latest line. */
};

/* For a report that prints while the trace is going on. */
static inline void output_begin_line(struct output *output)
{
	if (output->line_owner)
		output->end_open_line(output->line_owner);
}

/* The first failure is reported, and whole lines are dropped: the program must go on. */
void output_flush(struct output *output);

/* Call when something has been added to output->pending. */
static inline void output_commit(struct output *output)
{
	const size_t enough = 65536;

	if (output->eager || output->pending.length >= enough)
		output_flush(output);
}

/* The file PREFIX.TID of -ff, emptied at its first use unless APPEND. */
struct output *output_open_for_thread(struct output *common, const char *prefix, pid_t tid,
				      bool append);
/* Leaves any other output alone. */
void output_close_for_thread(struct output *output);
