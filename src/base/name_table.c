#include "base/name_table.h"

#include "base/hash.h"
#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

#define NAME_BYTES_LIMIT (16 << 20)

static struct named_record *search(const struct name_table *table, const char *name, uint64_t *key)
{
	for (*key = hash_mix_text(1, name, SIZE_MAX);; ++*key) {
		struct named_record *record = map_get(&table->records, *key);

		if (!record || strcmp(record->name, name) == 0)
			return record;
	}
}

void *name_table_find(const struct name_table *table, const char *name)
{
	return search(table, name, &(uint64_t){0});
}

void *name_table_get(struct name_table *table, const char *name, size_t size)
{
	uint64_t key;
	struct named_record *record = search(table, name, &key);

	if (record)
		return record;
	if (table->records.count == NAME_TABLE_LIMIT || table->name_bytes >= NAME_BYTES_LIMIT) {
		table->refusals++;
		return NULL;
	}
	record = xcalloc(1, size + strlen(name) + 1);
	*record = (struct named_record){memcpy((char *)record + size, name, strlen(name) + 1),
					table->records.count};
	table->name_bytes += strlen(name);
	map_put(&table->records, key, record);
	return record;
}

void **name_table_sort(const struct name_table *table, int (*compare)(const void *, const void *))
{
	void **all = xcalloc(table->records.count + 1, sizeof(void *));

	MAP_FOR_EACH(&table->records, struct named_record, record)
		all[record->serial] = record;
	qsort(all, table->records.count, sizeof(void *), compare);
	return all;
}

int compare_records_by_name(const void *left, const void *right)
{
	return strcmp((*(struct named_record *const *)left)->name,
		      (*(struct named_record *const *)right)->name);
}

int compare_records_by_age(const void *left, const void *right)
{
	return (*(struct named_record *const *)left)->serial <
			       (*(struct named_record *const *)right)->serial
		       ? -1
		       : 1;
}

void name_table_release(struct name_table *table)
{
	map_release(&table->records, free);
}
