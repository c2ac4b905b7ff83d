#include "record/file_writer.h"

#include "base/diagnostics.h"
#include "record/event_writer.h"
#include "record/settings_record.h"

#include <stdlib.h>

/* A block ends at the first of these. Smaller ones compress worse. */
#define BLOCK_TARGET_SIZE ((size_t)1 << 20)
#define BLOCK_TARGET_EVENTS 16384
/* A replay goes through this much in a few hundredths of a second. */
#define CHECKPOINT_DISTANCE ((uint64_t)2 << 20)
/* However many threads there are, checkpoints take at most one part in this many. */
#define CHECKPOINT_SHARE 32

static void note_error(struct file_writer *file, int error)
{
	if (error)
		say_error(-error, "%s: the recording is incomplete from here on", file->name);
	file->failed = error;
}

static void write_block(struct file_writer *file, struct records *block)
{
	if (records_size(block) && !file->failed)
		note_error(file, block_write(&file->blocks, block));
	records_clear(block);
}

void file_writer_end_block(struct file_writer *file)
{
	if (records_size(&file->glossary.news))
		index_add(&file->index, (struct index_entry){file->blocks.next, 0});
	write_block(file, &file->glossary.news);
	file->size_since_checkpoint += records_size(&file->block);
	write_block(file, &file->block);
	file->block_events = 0;
	file->previous = (struct event){0};
	journal_start_block(&file->journal);
}

static void add_mark(struct file_writer *file, enum record_type type)
{
	wire_put(&file->block, type);
	records_end(&file->block);
}

void file_writer_add(struct file_writer *file, const struct event *event,
		     const struct captured *captured, const struct thread_name *name)
{
	struct records *block = &file->block;

	if (file->is_in_checkpoint && !file->block_events)
		add_mark(file, RECORD_CHECKPOINT);
	if (!file->first_ns)
		file->first_ns = event->monotonic_ns;
	file->latest_ns = max_u64(file->latest_ns, event->monotonic_ns);
	event_put_head(block, event, &file->previous);
	journal_put(&file->journal, block, captured);
	if (name) {
		wire_put(block, CAPTURE_NAME);
		wire_put_bytes(block, name->text, name->length);
	}
	wire_put(block, CAPTURE_END);
	records_end(block);
	if (++file->block_events >= BLOCK_TARGET_EVENTS ||
	    max_u64(records_size(block), records_size(&file->glossary.news)) >= BLOCK_TARGET_SIZE)
		file_writer_end_block(file);
}

bool file_writer_begin_checkpoint(struct file_writer *file)
{
	if (file->size_since_checkpoint <
	    max_u64(CHECKPOINT_DISTANCE, CHECKPOINT_SHARE * file->checkpoint_size))
		return false;
	file_writer_end_block(file);
	index_add(&file->index, (struct index_entry){file->blocks.next,
						     max_u64(file->latest_ns - file->first_ns, 1)});
	file->is_in_checkpoint = true;
	file->size_since_checkpoint = 0;
	return true;
}

void file_writer_end_checkpoint(struct file_writer *file)
{
	file_writer_end_block(file);
	file->is_in_checkpoint = false;
	file->checkpoint_size = file->size_since_checkpoint;
	file->size_since_checkpoint = 0;
}

void file_writer_start(struct file_writer *file, int fd, const char *name,
		       const struct recording_settings *settings)
{
	*file = (struct file_writer){.name = name};
	journal_init(&file->journal);
	settings_record_put(&file->block, settings);

	int error = block_writer_start(&file->blocks, fd, RECORDING_VERSION);
	if (error || (error = block_write(&file->blocks, &file->block)))
		die_error(-error, "%s", name);
	records_clear(&file->block);
}

bool file_writer_finish(struct file_writer *file)
{
	file_writer_end_block(file);

	struct block_place last = file->blocks.next;
	index_put(&file->block, &file->index);
	add_mark(file, RECORD_END);
	write_block(file, &file->block);
	if (!file->failed)
		note_error(file, block_writer_end(&file->blocks, last));
	if (file->glossary.overflowed)
		say("%s: some names and frames were left out: there are too many different ones",
		    file->name);

	block_writer_release(&file->blocks);
	glossary_writer_release(&file->glossary);
	journal_release(&file->journal);
	records_release(&file->block);
	free(file->index.entries);
	return !file->failed;
}
