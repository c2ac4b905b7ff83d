/* A recording's outer layer: a header, then compressed blocks that each stand alone. */
#ifndef UTRACE_RECORD_BLOCKS_H
#define UTRACE_RECORD_BLOCKS_H

#include "record/wire.h"

#include <stdbool.h>
#include <zstd.h>

struct block_writer {
	int fd;
	uint32_t block_count;
	ZSTD_CCtx *compressor;
	struct buffer packed;
};

/* These give 0 or a negative errno value. */
int block_writer_start(struct block_writer *writer, int fd);
int block_write(struct block_writer *writer, const struct records *contents);
void block_writer_release(struct block_writer *writer);

struct block_reader {
	int fd;
	const char *name;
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
/* Says so if a file has more after the block last read. A pipe is not waited for. */
bool block_reader_check_end(const struct block_reader *reader);
void block_reader_release(struct block_reader *reader);

#endif
