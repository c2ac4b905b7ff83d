/* A recording's outer layer: a header, then compressed blocks that each stand alone. */
#pragma once

#include "record/wire.h"

#include <stdbool.h>
#include <zstd.h>

struct block_place {
	uint64_t offset;
	uint32_t number;
};

struct block_writer {
	int fd;
	uint32_t version;
	struct block_place next;
	ZSTD_CCtx *compressor;
	struct buffer packed;
};

/* These give 0 or a negative errno value. */
int block_writer_start(struct block_writer *writer, int fd, uint32_t version);
int block_write(struct block_writer *writer, const struct records *contents);
/* Ends the file with the place of its LAST block. */
int block_writer_end(struct block_writer *writer, struct block_place last);
void block_writer_release(struct block_writer *writer);

struct block_reader {
	int fd;
	const char *name;
	uint32_t version;
	uint64_t offset; /* Of the block last read. */
	uint64_t next_offset;
	uint32_t block_count;
	ZSTD_DCtx *decompressor;
	struct buffer packed;
	struct buffer contents;
	struct wire wire; /* Reads the contents. */
};

enum block_result {
	BLOCK_READ,
	BLOCK_NO_MORE, /* The file ends here, or inside this block. */
	BLOCK_BAD,     /* The reason has been printed. */
};

/* Says why if the file is not a recording that we can read. */
bool block_reader_start(struct block_reader *reader, int fd, const char *name);
enum block_result block_read(struct block_reader *reader);
void block_reader_say_damaged(const struct block_reader *reader, const char *cause);
void block_reader_say_incomplete(const struct block_reader *reader);
/* After the last block. Says so if a file ends too soon or too late. A pipe's end is not awaited.
 */
enum block_result block_reader_check_end(struct block_reader *reader);
/* False for format 1, a pipe, or a file that was cut short. */
bool block_reader_find_last(const struct block_reader *reader, struct block_place *last);
void block_reader_seek(struct block_reader *reader, struct block_place place);
void block_reader_release(struct block_reader *reader);
