#include "record/blocks.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/output_queue.h"
#include "record/format.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

/* Searching harder pays only where there is much to find. */
static const int compression_levels[COLUMN_COUNT] = {[COLUMN_NUMBERS] = 7,
						     [COLUMN_STRINGS] = 7,
						     [COLUMN_TIMES] = 1,
						     [COLUMN_NOISE] = 1,
						     [COLUMN_LENGTHS] = 3};

/* Keeps the compressor's tables small, and in the cache. */
#define HASH_LOG 15

struct file_header {
	char magic[RECORDING_MAGIC_SIZE];
	uint32_t version;
};

/* The check tells a damaged size from a file that was cut short, and shows up a lost block. */
struct block_header {
	uint32_t size;
	uint32_t check;
};

struct __attribute__((packed)) trailer {
	uint64_t offset;
	uint32_t number;
};

static enum column column_count(uint32_t version)
{
	return version == 1 ? COLUMN_LENGTHS : COLUMN_COUNT;
}

static uint32_t check_of(uint32_t size, uint32_t block_number)
{
	return ~size ^ block_number;
}

int block_writer_start(struct block_writer *writer, int fd, uint32_t version)
{
	struct file_header header = {.version = htole32(version)};

	*writer = (struct block_writer){.fd = fd,
					.version = version,
					.next.offset = sizeof header,
					.compressor = ZSTD_createCCtx()};
	if (!writer->compressor)
		return -ENOMEM;
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_hashLog, HASH_LOG);
	ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);
	memcpy(header.magic, RECORDING_MAGIC, sizeof header.magic);
	return write_all(fd, &header, sizeof header);
}

int block_write(struct block_writer *writer, const struct records *contents)
{
	struct buffer *packed = &writer->packed;
	struct block_header header = {0};

	packed->length = 0;
	buffer_add(packed, &header, sizeof header);
	for (enum column column = 0; column < column_count(writer->version); column++) {
		const struct buffer *plain = &contents->columns[column];
		size_t room = ZSTD_compressBound(plain->length);

		ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel,
				       compression_levels[column]);
		size_t size = ZSTD_compress2(writer->compressor, buffer_reserve(packed, room), room,
					     plain->data, plain->length);

		if (ZSTD_isError(size))
			return -ENOMEM;
		packed->length += size;
	}

	uint32_t size = (uint32_t)(packed->length - sizeof header);
	header = (struct block_header){htole32(size),
				       htole32(check_of(size, writer->next.number++))};
	memcpy(packed->data, &header, sizeof header);

	writer->next.offset += packed->length;
	struct bytes block = buffer_bytes(packed);
	return output_queue_write(writer->fd, &block);
}

int block_writer_end(struct block_writer *writer, struct block_place last)
{
	struct trailer trailer = {htole64(last.offset), htole32(last.number)};

	return output_queue_write(writer->fd,
				  &(struct bytes){(const uint8_t *)&trailer, sizeof trailer});
}

void block_writer_release(struct block_writer *writer)
{
	ZSTD_freeCCtx(writer->compressor);
	buffer_release(&writer->packed);
}

bool block_reader_start(struct block_reader *reader, int fd, const char *name)
{
	struct file_header header = {0};
	ssize_t count = read_all(fd, &header, sizeof header);

	*reader = (struct block_reader){.fd = fd,
					.name = name,
					.version = le32toh(header.version),
					.next_offset = sizeof header};
	if (count < 0)
		say_error((int)-count, "%s", name);
	else if (!count)
		say("%s: not a utrace recording: it ends at offset 0", name);
	else if (memcmp(header.magic, RECORDING_MAGIC,
			min_u64((size_t)count, sizeof header.magic)) != 0)
		say("%s: not a utrace recording: no signature at offset 0", name);
	else if (count != sizeof header)
		block_reader_say_incomplete(reader);
	else if (!reader->version || reader->version > RECORDING_VERSION)
		say("%s: format version %" PRIu32
		    " at offset %d is %s this utrace, which reads up to version %d",
		    name, reader->version, RECORDING_MAGIC_SIZE,
		    header.version ? "newer than" : "unknown to", RECORDING_VERSION);
	else if (!(reader->decompressor = ZSTD_createDCtx()))
		die("Out of memory");
	return reader->decompressor;
}

void block_reader_say_damaged(const struct block_reader *reader, const char *cause)
{
	say("%s: the block at offset %" PRIu64 " is damaged: %s", reader->name, reader->offset,
	    cause);
}

void block_reader_say_incomplete(const struct block_reader *reader)
{
	say("%s: the recording is incomplete: it breaks off at offset %" PRIu64, reader->name,
	    reader->offset);
}

static enum block_result damaged(const struct block_reader *reader, const char *cause)
{
	block_reader_say_damaged(reader, cause);
	return BLOCK_BAD;
}

static enum block_result read_exactly(struct block_reader *reader, void *into, size_t length)
{
	ssize_t count = read_all(reader->fd, into, length);

	if (count < 0) {
		say_error((int)-count, "%s: at offset %" PRIu64, reader->name, reader->next_offset);
		return BLOCK_BAD;
	}
	reader->next_offset += (uint64_t)count;
	return (size_t)count == length ? BLOCK_READ : BLOCK_NO_MORE;
}

/* Returns what is wrong, or NULL. */
static const char *unpack(struct block_reader *reader, struct bytes packed)
{
	struct buffer *contents = &reader->contents;
	size_t starts[COLUMN_COUNT + 1] = {0};

	contents->length = 0;
	for (enum column column = 0; column < column_count(reader->version); column++) {
		size_t size = ZSTD_findFrameCompressedSize(packed.data, packed.length);

		if (ZSTD_isError(size))
			return ZSTD_getErrorName(size);

		unsigned long long room = ZSTD_getFrameContentSize(packed.data, size);
		if (room > RECORDING_MAX_BLOCK_SIZE - contents->length)
			return "its unpacked size is over the limit";

		size_t length =
			ZSTD_decompressDCtx(reader->decompressor, buffer_reserve(contents, room),
					    room, packed.data, size);
		if (ZSTD_isError(length))
			return ZSTD_getErrorName(length);
		contents->length += length;
		starts[column + 1] = contents->length;
		packed = (struct bytes){packed.data + size, packed.length - size};
	}
	if (packed.length)
		return "other data follows its columns";

	const uint8_t *base = buffer_bytes(contents).data;
	reader->wire.has_lengths = reader->version > 1;
	for (enum column column = 0; column < column_count(reader->version); column++)
		reader->wire.columns[column] =
			(struct cursor){base + starts[column], base + starts[column + 1]};
	return NULL;
}

enum block_result block_read(struct block_reader *reader)
{
	struct block_header header;

	reader->offset = reader->next_offset;
	reader->wire = (struct wire){0};
	enum block_result result = read_exactly(reader, &header, sizeof header);
	if (result != BLOCK_READ)
		return result;

	uint32_t size = le32toh(header.size);
	if (le32toh(header.check) != check_of(size, reader->block_count++) ||
	    size > ZSTD_compressBound(RECORDING_MAX_BLOCK_SIZE))
		return damaged(reader, "its size or its place in the file is wrong");
	result = read_exactly(reader, buffer_reserve(&reader->packed, size), size);
	if (result != BLOCK_READ)
		return result;

	const char *fault =
		unpack(reader, (struct bytes){(const uint8_t *)reader->packed.data, size});
	return fault ? damaged(reader, fault) : BLOCK_READ;
}

enum block_result block_reader_check_end(struct block_reader *reader)
{
	struct trailer expected = {htole64(reader->offset), htole32(reader->block_count - 1)};
	struct trailer trailer = expected;
	struct stat file;

	reader->offset = reader->next_offset;
	enum block_result result =
		reader->version > 1 ? read_exactly(reader, &trailer, sizeof trailer) : BLOCK_READ;
	if (result != BLOCK_READ)
		return result;
	if (memcmp(&trailer, &expected, sizeof trailer) != 0)
		return damaged(reader, "the trailer does not name the last block");
	if (fstat(reader->fd, &file) < 0 || !S_ISREG(file.st_mode) ||
	    lseek(reader->fd, 0, SEEK_CUR) >= file.st_size)
		return BLOCK_READ;
	say("%s: the file is damaged: other data follows the recording, at offset %" PRIu64,
	    reader->name, reader->next_offset);
	return BLOCK_BAD;
}

bool block_reader_find_last(const struct block_reader *reader, struct block_place *last)
{
	struct trailer trailer;
	struct block_header header;
	struct stat file;

	if (reader->version == 1 || fstat(reader->fd, &file) < 0 ||
	    lseek(reader->fd, 0, SEEK_CUR) != (off_t)reader->next_offset)
		return false;

	off_t end = file.st_size - (off_t)sizeof trailer;
	if (pread(reader->fd, &trailer, sizeof trailer, end) != sizeof trailer)
		return false;
	*last = (struct block_place){le64toh(trailer.offset), le32toh(trailer.number)};
	return pread(reader->fd, &header, sizeof header, (off_t)last->offset) == sizeof header &&
	       le32toh(header.check) == check_of(le32toh(header.size), last->number) &&
	       last->offset + sizeof header + le32toh(header.size) == (uint64_t)end;
}

void block_reader_seek(struct block_reader *reader, struct block_place place)
{
	lseek(reader->fd, (off_t)place.offset, SEEK_SET);
	reader->next_offset = place.offset;
	reader->block_count = place.number;
}

void block_reader_release(struct block_reader *reader)
{
	ZSTD_freeDCtx(reader->decompressor);
	buffer_release(&reader->packed);
	buffer_release(&reader->contents);
}
