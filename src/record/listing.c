#include "record/listing.h"

#include "record/format.h"

#include <limits.h>

#define ENTRY_ALIGNMENT 8

/* The start of a struct linux_dirent64, which is the same in every ABI. */
struct __attribute__((packed)) entry {
	uint64_t inode;
	uint8_t cookie[8]; /* On most file systems, a hash. */
	uint16_t size;
	uint8_t type;
};

static size_t size_for_name(size_t length)
{
	return (sizeof(struct entry) + length + ENTRY_ALIGNMENT) / ENTRY_ALIGNMENT *
	       ENTRY_ALIGNMENT;
}

/* Takes an entry off the start of REST. False if there is no regular one. */
static bool take_entry(struct bytes *rest, struct entry *entry, struct bytes *name)
{
	if (rest->length < sizeof *entry)
		return false;
	memcpy(entry, rest->data, sizeof *entry);
	name->data = rest->data + sizeof *entry;
	name->length = strnlen((const char *)name->data, rest->length - sizeof *entry);
	if (name->length > NAME_MAX || entry->size != size_for_name(name->length) ||
	    entry->size > rest->length)
		return false;
	*rest = (struct bytes){rest->data + entry->size, rest->length - entry->size};
	return true;
}

bool listing_is_regular(struct bytes memory)
{
	struct entry entry;
	struct bytes name;

	while (take_entry(&memory, &entry, &name))
		continue;
	return !memory.length;
}

void listing_put(struct records *record, struct bytes memory)
{
	uint64_t previous_inode = 0;
	struct entry entry;
	struct bytes name;

	while (take_entry(&memory, &entry, &name)) {
		wire_put(record, entry.type + 1U);
		wire_put_signed(record, entry.inode - previous_inode);
		buffer_add(&record->columns[COLUMN_NOISE], entry.cookie, sizeof entry.cookie);
		wire_put_bytes(record, name.data, name.length);
		previous_inode = entry.inode;
	}
	wire_put(record, 0);
}

void listing_get(struct wire *wire, struct buffer *memory)
{
	struct entry entry = {0};

	memory->length = 0;
	for (uint64_t type; (type = wire_get_up_to(wire, UINT8_MAX + 1));) {
		entry.type = (uint8_t)(type - 1);
		entry.inode += wire_get_signed(wire);

		struct bytes cookie = wire_take(wire, COLUMN_NOISE, sizeof entry.cookie);
		struct bytes name = wire_get_bytes(wire);
		size_t size = size_for_name(name.length);

		if (name.length > NAME_MAX || memory->length + size > RECORDING_MAX_CAPTURED_SIZE) {
			wire_fail(wire, "a listing is larger than the limit");
			return;
		}
		memcpy(entry.cookie, cookie.data, cookie.length);
		entry.size = (uint16_t)size;
		buffer_add(memory, &entry, sizeof entry);
		buffer_add(memory, name.data, name.length);
		buffer_add_repeated(memory, '\0', size - sizeof entry - name.length);
	}
}
