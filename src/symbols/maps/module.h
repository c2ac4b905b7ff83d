/* Files of code, each known once however many processes map it. */
#pragma once

#include "symbols/locate.h"
#include "symbols/maps/module_tables.h"

struct module_identity {
	struct file_version file;
	uint64_t fingerprint; /* In place of a size and a time, if only memory can be read. */
};

/* Frames point into a module, so it lasts for the whole run. Its tables come and go. */
struct module {
	uint32_t id; /* Counts from 0. */
	char *path;
	struct module_identity identity;
	struct module *next_in_bucket;
	uint32_t users;
	uint64_t released_at;

	bool loaded;
	struct module_tables tables; /* Without an image if there is no ELF file to be had. */
	struct build_id awaited;     /* From debuginfod. */
	uint32_t edition;            /* Goes up when its frames would have better names. */
};

#define KEPT_FILE_LIMIT 32

/* A mapped file that was opened before it lost its name. */
struct kept_file {
	dev_t device;
	uint64_t inode; /* 0 for none. */
	int fd;
};

/* All zero is an empty set. */
struct module_set {
	enum stack_detail detail;
	bool trusts_permanent_code;
	struct debuginfod *debuginfod; /* NULL unless the user has asked for it. */
	struct frame_pool frames;
	struct map by_hash;
	struct map idle; /* By id: loaded, but mapped by no process. */
	size_t idle_weight;
	uint64_t release_count;
	struct kept_file kept[KEPT_FILE_LIMIT];
	size_t kept_count; /* In all. The oldest make room. */
	uint32_t module_count;
	uint64_t space_count;
	uint64_t mapping_epoch; /* No mapping changes while this stays the same, unless it is 0. */
};

void module_set_release(struct module_set *set);

struct module *module_acquire(struct module_set *set, const char *path,
			      const struct module_identity *identity);
void module_release(struct module_set *set, struct module *module);

/* Takes over IMAGE, which may be NULL, and reads all that is needed of it. */
void module_load(struct module_set *set, struct module *module, struct image *image, pid_t tid);

/* Unloads the modules whose debug files have arrived, and starts their next editions. */
void module_set_take_arrivals(struct module_set *set);

/*
 * The frame at OFFSET in a loaded module's file, with no id and no line. Without a file, OFFSET is
 * an address.
 */
struct frame module_frame(struct module_set *set, const struct module *module, uint64_t offset);
