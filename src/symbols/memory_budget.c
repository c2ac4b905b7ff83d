#include "symbols/memory_budget.h"

#include "base/macros.h"

#include <sys/param.h>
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

struct memory_budget memory_budget_for_bytes(uint64_t stored)
{
	return (struct memory_budget){.limit = LEAST_LIMIT +
					       EXPANSION_LIMIT * min_u64(stored, UINT32_MAX)};
}

struct memory_budget memory_budget_for_file(int fd)
{
	struct stat file;

	if (fstat(fd, &file) < 0)
		return (struct memory_budget){0};

	/* Some file systems count blocks late or never, so the count matters only with a hole. */
	off_t hole = lseek(fd, 0, SEEK_HOLE);
	if (hole < 0 || hole >= file.st_size)
		return memory_budget_for_bytes(file.st_size);
	return memory_budget_for_bytes(min_u64((uint64_t)file.st_blocks * DEV_BSIZE, file.st_size));
}

bool memory_budget_covers(const struct memory_budget *budget, uint64_t size)
{
	if (!all_files.limit)
		all_files.limit =
			(uint64_t)sysconf(_SC_PHYS_PAGES) / SHARE_OF_MEMORY * sysconf(_SC_PAGESIZE);
	return size <= budget->limit - budget->taken &&
	       size <= all_files.limit - min_u64(all_files.taken, all_files.limit);
}

bool memory_budget_take(struct memory_budget *budget, uint64_t size)
{
	if (!memory_budget_covers(budget, size))
		return false;
	budget->taken += size;
	all_files.taken += size;
	return true;
}

void memory_budget_release(struct memory_budget *budget)
{
	all_files.taken -= budget->taken;
	budget->taken = 0;
}
