#include "tracer/markers/patches.h"

#include "arch/registers.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"
#include "proc/entry.h"

#include "proc/memory.h"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DESCRIPTORS_FOR_OTHER_USES 12

/* A count of the tools that want its marker. */
struct semaphore {
	remote_ptr address;
	uint16_t before;
};

struct scan {
	struct patches *patches;
	pid_t tid;
	bool recognizing; /* It changes nothing, and notes what was changed before. */
	struct buffer listing;
};

/* Memory */

static bool open_memory(struct patches *patches, pid_t tid)
{
	if (patches->memory < 0)
		patches->memory = proc_open(tid, "mem", O_RDWR);
	return patches->memory >= 0;
}

bool patches_lack_descriptor(const struct patches *patches)
{
	return patches->memory >= 0 &&
	       patches->memory >= getdtablesize() - DESCRIPTORS_FOR_OTHER_USES;
}

/* These two return -1 for what cannot be read. */
static int64_t read_code(const struct patches *patches, remote_ptr address)
{
	ssize_t size = arch_host()->breakpoint_size;
	uint32_t code = 0;

	return pread(patches->memory, &code, (size_t)size, (off_t)address) == size ? (int64_t)code
										   : -1;
}

static int read_count(const struct patches *patches, remote_ptr address)
{
	uint16_t count;

	return pread(patches->memory, &count, sizeof count, (off_t)address) == sizeof count ? count
											    : -1;
}

static bool put_code(int memory, remote_ptr address, uint32_t code)
{
	ssize_t size = arch_host()->breakpoint_size;

	return pwrite(memory, &code, (size_t)size, (off_t)address) == size;
}

/*
 * The kernel may let the descriptor write to code only while the thread that it was opened through
 * lives and is traced. TID is another to try. The old code shows that it has the same program.
 */
static bool write_code(struct patches *patches, pid_t tid, remote_ptr address, uint32_t code)
{
	if (put_code(patches->memory, address, code))
		return true;

	struct patches other = {.memory = proc_open(tid, "mem", O_RDWR)};
	if (read_code(&other, address) != read_code(patches, address) ||
	    !put_code(other.memory, address, code)) {
		close_variable(&other.memory);
		return false;
	}
	close(patches->memory);
	patches->memory = other.memory;
	return true;
}

static bool write_count(const struct patches *patches, remote_ptr address, uint16_t count)
{
	return pwrite(patches->memory, &count, sizeof count, (off_t)address) == sizeof count;
}

/* Records */

struct patches *patches_new(void)
{
	struct patches *patches = xcalloc(1, sizeof *patches);

	patches->users = 1;
	patches->memory = -1;
	return patches;
}

void patches_drop(struct patches *patches)
{
	if (--patches->users)
		return;
	close_variable(&patches->memory);
	map_release(&patches->sites, free);
	map_release(&patches->semaphores, free);
	free(patches);
}

static void note_site(struct patches *patches, struct patch_site site)
{
	map_put(&patches->sites, site.address, memcpy(xcalloc(1, sizeof site), &site, sizeof site));
}

static void note_semaphore(struct patches *patches, struct semaphore semaphore)
{
	map_put(&patches->semaphores, semaphore.address,
		memcpy(xcalloc(1, sizeof semaphore), &semaphore, sizeof semaphore));
}

/* The parent may have been patched or restored since it forked, so the child's memory decides. */
struct patches *patches_copy(const struct patches *parent, pid_t child)
{
	struct patches *patches = patches_new();

	patches->awaits_scan = parent->awaits_scan;
	if (!parent->sites.count && !parent->semaphores.count)
		return patches;
	patches->out_of_reach = !open_memory(patches, child) && errno != ENOENT && errno != ESRCH &&
				(!parent->undone || parent->out_of_reach);
	MAP_FOR_EACH(&parent->sites, struct patch_site, site) {
		if (patches->out_of_reach ||
		    read_code(patches, site->address) == arch_host()->breakpoint)
			note_site(patches, *site);
	}
	MAP_FOR_EACH(&parent->semaphores, struct semaphore, semaphore) {
		if (read_count(patches, semaphore->address) > semaphore->before)
			note_semaphore(patches, *semaphore);
	}
	return patches;
}

/* Restoring */

static bool restore_site(struct patches *patches, pid_t tid, remote_ptr address)
{
	return read_code(patches, address) != arch_host()->breakpoint ||
	       write_code(patches, tid, address, arch_host()->nop) ||
	       remote_write(tid, address, &arch_host()->nop, arch_host()->breakpoint_size);
}

static bool lower_semaphore(struct patches *patches, UNUSED pid_t tid, remote_ptr address)
{
	int count = read_count(patches, address);

	return count <= 0 || write_count(patches, address, (uint16_t)(count - 1));
}

static void remove_range(struct patches *patches, pid_t tid, struct map *records,
			 struct address_range range,
			 bool (*restore)(struct patches *patches, pid_t tid, remote_ptr address))
{
	AUTO_FREE remote_ptr *found = NULL;
	size_t count = 0;
	size_t capacity = 0;

	/* Both kinds of record begin with their address. */
	MAP_FOR_EACH(records, remote_ptr, address) {
		if (*address < range.start || *address >= range.end)
			continue;
		found = array_grow(found, count, &capacity, sizeof *found);
		found[count++] = *address;
	}
	for (size_t i = 0; i < count; i++) {
		restore(patches, tid, found[i]);
		free(map_remove(records, found[i]));
	}
}

void patches_remove_sites(struct patches *patches, pid_t tid, struct address_range range)
{
	remove_range(patches, tid, &patches->sites, range, restore_site);
}

void patches_remove_semaphores(struct patches *patches, pid_t tid, struct address_range range)
{
	remove_range(patches, tid, &patches->semaphores, range, lower_semaphore);
}

bool patches_undo(struct patches *patches, pid_t tid)
{
	bool was_undone = patches->undone;
	bool is_restored = true;

	patches->undone = true;
	if (patches->memory < 0)
		return true;
	MAP_FOR_EACH(&patches->semaphores, struct semaphore, semaphore) {
		if (!was_undone)
			lower_semaphore(patches, tid, semaphore->address);
	}
	MAP_FOR_EACH(&patches->sites, struct patch_site, site)
		is_restored &= restore_site(patches, tid, site->address);
	if (is_restored) {
		close(patches->memory);
		patches->memory = -1;
	}
	return is_restored;
}

/* Patching */

/* A program may map a file's code without its data, and have something else there. */
static bool has_data(struct scan *scan, const struct region *code, const struct sdt_marker *marker,
		     uint64_t bias)
{
	remote_ptr start = marker->data_address + bias;
	struct region data;

	return maps_search(&scan->listing, start, &data, NULL) && data.device == code->device &&
	       data.inode == code->inode &&
	       data.offset + (start - data.start) == marker->data_offset &&
	       maps_search(&scan->listing, marker->semaphore + bias, &data, NULL) &&
	       data.writable && !data.shared;
}

static void raise_semaphore(struct scan *scan, remote_ptr address)
{
	struct patches *patches = scan->patches;
	int count = map_get(&patches->semaphores, address) ? -1 : read_count(patches, address);

	if (scan->recognizing) {
		if (count > 0)
			note_semaphore(patches, (struct semaphore){address, (uint16_t)(count - 1)});
	} else if (count >= 0 && count < UINT16_MAX) {
		note_semaphore(patches, (struct semaphore){address, (uint16_t)count});
		write_count(patches, address, (uint16_t)(count + 1));
	}
}

/* Returns why it cannot, or NULL. The record comes first, in case noting it is our end. */
static const char *patch(struct patches *patches, pid_t tid, struct patch_site site)
{
	int64_t code = read_code(patches, site.address);

	if (code == arch_host()->breakpoint)
		return "another tool has a breakpoint there";
	if (code != arch_host()->nop)
		return code < 0 ? "its code cannot be read"
				: "its note is malformed: there is no nop";
	note_site(patches, site);
	if (write_code(patches, tid, site.address, arch_host()->breakpoint))
		return NULL;
	free(map_remove(&patches->sites, site.address));
	return "the kernel forbids writing to its code";
}

static void scan_marker(struct scan *scan, const struct region *code, const struct sdt_file *file,
			struct sdt_marker *marker)
{
	struct patches *patches = scan->patches;
	struct patch_site site = {code->start + (marker->offset - code->offset), marker};
	uint64_t bias = site.address - marker->address;
	const char *obstacle = NULL;

	if (marker->offset - code->offset >= code->end - code->start ||
	    patches_find(patches, site.address))
		return;
	if (!open_memory(patches, scan->tid))
		obstacle = "the process's memory cannot be opened";
	else if (!scan->recognizing && patches_lack_descriptor(patches))
		obstacle = "there are more processes than utrace may open files";
	else if (!scan->recognizing)
		obstacle = patch(patches, scan->tid, site);
	else if (read_code(patches, site.address) == arch_host()->breakpoint)
		note_site(patches, site);

	if (obstacle)
		sdt_marker_complain(file, marker, obstacle);
	else if (marker->semaphore && patches_find(patches, site.address) &&
		 has_data(scan, code, marker, bias))
		raise_semaphore(scan, marker->semaphore + bias);
}

static void scan_range(struct scan *scan, struct sdt_catalog *catalog, struct address_range range)
{
	AUTO_BUFFER struct buffer path = {0};
	struct region region;

	proc_read(scan->tid, "maps", &scan->listing);
	for (const char *line = buffer_string(&scan->listing); maps_next(&line, &region, &path);) {
		/* Writing to a shared mapping would change the file. */
		if (!region.executable || region.shared || !region.inode ||
		    region.end <= range.start || region.start >= range.end)
			continue;

		struct mapped_file mapped = {scan->tid, &region, buffer_string(&path)};
		struct sdt_file *file = sdt_catalog_look_up(catalog, &mapped);
		for (size_t i = 0; file && i < file->marker_count; i++)
			scan_marker(scan, &region, file, &file->markers[i]);
	}
	buffer_release(&scan->listing);
}

void patches_apply(struct patches *patches, struct sdt_catalog *catalog, pid_t tid,
		   struct address_range range)
{
	if (!patches->undone && !patches->awaits_scan)
		scan_range(&(struct scan){.patches = patches, .tid = tid}, catalog, range);
	if (patches_lack_descriptor(patches))
		patches_undo(patches, tid);
}

struct patches *patches_recognize(struct sdt_catalog *catalog, pid_t child)
{
	struct scan scan = {.patches = patches_new(), .tid = child, .recognizing = true};

	if (catalog->with_markers.count)
		scan_range(&scan, catalog, EVERY_ADDRESS);
	return scan.patches;
}
