#include "bpf/mapped_bytes.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/files.h"
#include "symbols/locate.h"

void mapped_bytes_rest(struct mapped_bytes *reader)
{
	if (reader->has_file)
		close_variable(&reader->fd);
	reader->has_file = false;
}

/* A file that has a server could keep us waiting. */
static void open_file(struct mapped_bytes *reader, pid_t tid, const struct named_region *mapping)
{
	struct mapped_file file = {tid, &mapping->region, mapping->name};
	struct file_location location = locate_file(&file);

	mapped_bytes_rest(reader);
	*reader = (struct mapped_bytes){true, mapping->region,
					location.is_local ? locate_open(&file, &location) : -1};
}

size_t mapped_bytes_read(struct mapped_bytes *reader, pid_t tid, const struct named_region *mapping,
			 uint64_t realtime_ns, remote_ptr address, void *into, size_t length)
{
	const struct region *region = &mapping->region;
	uint64_t offset = region->offset + (address - region->start);
	uint64_t page_size = (uint64_t)getpagesize();
	struct stat file;

	length = min_u64(length, region->end - address);
	if (!reader->has_file || reader->file.inode != region->inode ||
	    reader->file.device != region->device)
		open_file(reader, tid, mapping);

	ssize_t got = reader->fd < 0 ? -1 : pread(reader->fd, into, length, (off_t)offset);

	if (got < 0 || fstat(reader->fd, &file) < 0)
		return 0;

	uint64_t written_ns = file.st_mtim.tv_sec * NS_PER_SECOND + file.st_mtim.tv_nsec;
	uint64_t mapped_size = ((uint64_t)file.st_size + page_size - 1) / page_size * page_size;

	if (offset >= mapped_size ||
	    (written_ns > realtime_ns && written_ns <= clock_ns(CLOCK_REALTIME)))
		return 0;
	length = min_u64(length, mapped_size - offset);
	memset((uint8_t *)into + got, 0, length - min_u64((size_t)got, length));
	return length;
}
