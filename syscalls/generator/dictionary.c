#include "dictionary.h"

#include "base/memory.h"

#include <string.h>

struct link {
	const char *key;
	void *value;
	struct link *next;
};

static uint64_t fnv1a(const char *text)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	while (*text)
		hash = (hash ^ (uint8_t)*text++) * UINT64_C(0x100000001b3);
	return hash;
}

void **dictionary_slot(struct dictionary *dictionary, const char *key)
{
	uint64_t hash = fnv1a(key);
	struct link *first = map_get(&dictionary->chains, hash);

	for (struct link *link = first; link; link = link->next)
		if (strcmp(link->key, key) == 0)
			return &link->value;

	struct link *added = xcalloc(1, sizeof *added);
	*added = (struct link){.key = xstrdup(key), .next = first};
	map_put(&dictionary->chains, hash, added);
	return &added->value;
}
