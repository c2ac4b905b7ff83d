/* Records by name, up to a limit, for the things that a program can have any number of. */
#pragma once

#include "base/map.h"

#define NAME_TABLE_LIMIT 65536

/* Each record begins with this. */
struct named_record {
	char *name;
	size_t serial; /* In the order of their making. */
};

/* All zero is an empty one. */
struct name_table {
	struct map records;
	size_t name_bytes;
	uint64_t refusals; /* For lack of room. */
};

void *name_table_find(const struct name_table *table, const char *name);
/* Finds the record, or makes one of SIZE zeroed bytes. NULL if the table is full. */
void *name_table_get(struct name_table *table, const char *name, size_t size);
/* All of them, to be freed, and NULL after the last. COMPARE gets pointers to two of its items. */
void **name_table_sort(const struct name_table *table, int (*compare)(const void *, const void *));
int compare_records_by_name(const void *left, const void *right);
int compare_records_by_age(const void *left, const void *right);
void name_table_release(struct name_table *table);
