/* Puts captured events into blocks, and ends the file with its index. */
#pragma once

#include "record/format.h"
#include "record/glossary_writer.h"
#include "record/index.h"
#include "record/journal.h"
#include "record/thread_name.h"

struct file_writer {
	const char *name;
	struct journal journal;
	struct glossary_writer glossary;
	struct block_writer blocks;
	struct block_index index;

	struct records block;
	size_t block_events;
	struct event previous;        /* In the block. */
	uint64_t first_ns, latest_ns; /* Of all events. */
	bool is_in_checkpoint;
	uint64_t size_since_checkpoint, checkpoint_size; /* Unpacked. */
	bool failed;
};

/* Ends the program if it cannot. */
void file_writer_start(struct file_writer *file, int fd, const char *name,
		       const struct recording_settings *settings);
/* NAME is the thread's, if it is to be stated. */
void file_writer_add(struct file_writer *file, const struct event *event,
		     const struct captured *captured, const struct thread_name *name);
void file_writer_end_block(struct file_writer *file);

/* If a checkpoint is due, returns true, and what is added up to its end restates the threads. */
bool file_writer_begin_checkpoint(struct file_writer *file);
void file_writer_end_checkpoint(struct file_writer *file);

/* Releases FILE. False if the recording is not whole. */
bool file_writer_finish(struct file_writer *file);
