/* The markers that were asked for, in each file of code that a traced process maps. */
#pragma once

#include "arch/operand.h"
#include "base/map.h"
#include "filter/marker_pattern.h"
#include "symbols/locate.h"

/* Lasts as long as the catalog. Addresses are those that its file was linked for. */
struct sdt_marker {
	char *name;
	uint64_t address;
	uint64_t offset; /* In the file. */
	uint64_t semaphore;
	/* The start of the writable segment that holds the semaphore. */
	uint64_t data_address, data_offset;

	const struct sdt_operand *operands;
	size_t operand_count;
	const enum marker_type *types; /* For MARKER_MAX_ARGS operands. */
	unsigned word_size;
	bool complained_of;
};

struct sdt_file {
	struct file_version version;
	char *shown_path;
	struct sdt_marker *markers;
	size_t marker_count;
	struct sdt_operand *operands;
};

struct sdt_catalog {
	const struct marker_pattern *patterns;
	size_t pattern_count;
	bool *matched; /* For each pattern. */
	struct map with_markers;
	struct map without_markers; /* Emptied now and then. */
};

void sdt_catalog_init(struct sdt_catalog *catalog, const struct marker_pattern *patterns,
		      size_t pattern_count);
void sdt_catalog_release(struct sdt_catalog *catalog);

/* NULL if the file has no marker that is wanted. Says once what is wrong with a file. */
struct sdt_file *sdt_catalog_look_up(struct sdt_catalog *catalog, const struct mapped_file *mapped);

/* Says, once for each marker, that it is not traced, and why. */
void sdt_marker_complain(const struct sdt_file *file, struct sdt_marker *marker,
			 const char *reason);

void sdt_catalog_report_unmatched(const struct sdt_catalog *catalog);
