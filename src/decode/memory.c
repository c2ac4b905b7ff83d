#include "decode/memory.h"

#include "abi/storage.h"

size_t fetch_some(struct decoder *d, remote_ptr address, void *into, size_t length)
{
	length = min_u64(min_u64(length, UINT64_MAX - address), d->walk.bytes_left);
	if (!address || !length)
		return 0;

	uint64_t misses = d->source->misses;
	size_t got = d->source->read(d->source, address, into, length);
	d->walk.bytes_left -= got;
	if (d->out) {
		d->walk.has_unmarked_miss |= d->out->lacks_capture;
		d->out->lacks_capture = d->source->misses != misses;
	}
	return got;
}

bool fetch(struct decoder *d, remote_ptr address, void *into, size_t length)
{
	return address && !d->options->opaque && fetch_some(d, address, into, length) == length;
}

bool fetch_integer(struct decoder *d, remote_ptr address, unsigned storage, uint64_t *value)
{
	uint8_t raw[sizeof *value] = {0};

	if (!fetch(d, address, raw, storage_size(storage)))
		return false;
	*value = storage_load(storage, (struct bytes){raw, sizeof raw}, 0);
	return true;
}

bool fetch_bytes(struct decoder *d, remote_ptr address, uint64_t length, struct fetched *into)
{
	bool is_read = length <= sizeof into->room && fetch(d, address, into->room, length);

	into->bytes = (struct bytes){into->room, is_read ? length : 0};
	return is_read;
}

bool fetch_or_emit_address(struct decoder *d, remote_ptr address, uint64_t length,
			   struct fetched *into)
{
	if (fetch_bytes(d, address, length, into))
		return true;
	emit_unread(d->out, address);
	return false;
}

bool fetch_regardless(struct decoder *d, remote_ptr address, size_t length, struct fetched *into)
{
	bool is_read =
		length <= sizeof into->room && fetch_some(d, address, into->room, length) == length;

	into->bytes = (struct bytes){into->room, is_read ? length : 0};
	return is_read;
}
