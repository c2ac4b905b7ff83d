#include "symbols/allowance.h"

#include "base/macros.h"

#include <sys/stat.h>
#include <unistd.h>

#define LEAST_LIMIT (UINT64_C(4) << 20)
/* DWARF inflates to some five times its size, and a file system may have compressed it again. */
#define EXPANSION_LIMIT 32
#define SHARE_OF_MEMORY 4

/* There is one memory, however many tables of modules there are, and threads that read. */
static struct {
	_Atomic uint64_t limit, taken;
} all_files;

struct allowance allowance_for_bytes(uint64_t stored)
{
	return (struct allowance){.limit = LEAST_LIMIT +
					   EXPANSION_LIMIT * min_u64(stored, UINT32_MAX)};
}

struct allowance allowance_for_file(int fd)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return (struct allowance){0};

	/* Some file systems count blocks late or never, so the count matters only with a hole. */
	off_t hole = lseek(fd, 0, SEEK_HOLE);
	if (hole < 0 || hole >= file.st_size)
		return allowance_for_bytes(file.st_size);
	return allowance_for_bytes(min_u64((uint64_t)file.st_blocks * S_BLKSIZE, file.st_size));
}

bool allowance_covers(const struct allowance *allowance, uint64_t size)
{
	if (!all_files.limit)
		all_files.limit =
			(uint64_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_MEMORY * sysconf(_SC_PAGESIZE);
	return size <= allowance->limit - allowance->taken &&
	       size <= all_files.limit - min_u64(all_files.taken, all_files.limit);
}

bool allowance_take(struct allowance *allowance, uint64_t size)
{
	if (!allowance_covers(allowance, size))
		return false;
	allowance->taken += size;
	all_files.taken += size;
	return true;
}

void allowance_release(struct allowance *allowance)
{
	all_files.taken -= allowance->taken;
	allowance->taken = 0;
}
