#include "hostile_source.h"

#include "base/memory.h"

/* Then the memory vanishes, since reaching the decoder's own limits would take seconds. */
#define STREAM_LIMIT 0x8000
/* Likewise for facts: each descriptor of a long array may rightly be shown with a long path. */
#define FACT_LIMIT 0x40000

static struct hostile_source *hostile_of(struct source *source)
{
	return CONTAINER_OF(source, struct hostile_source, source);
}

static size_t read_stream(struct hostile_source *hostile, uint8_t *into, size_t length)
{
	if (!hostile->has_stream || !hostile->stream.length)
		return 0;
	length = min_u64(length, STREAM_LIMIT - hostile->streamed);
	for (size_t i = 0; i < length; i++)
		into[i] = hostile->stream.data[hostile->streamed++ % hostile->stream.length];
	return length;
}

static size_t hostile_read(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct hostile_source *hostile = hostile_of(source);
	uint64_t slot = (address - SCRIPT_ARENA) / SLOT_STRIDE;
	size_t offset = address % SLOT_STRIDE;

	if (slot >= SLOT_COUNT)
		return read_stream(hostile, into, length);
	if (offset >= SLOT_SIZE)
		return 0;

	struct bytes piece = hostile->pieces[(slot + hostile->slot_shift) % SLOT_COUNT];
	size_t start = SLOT_SIZE - piece.length;

	length = min_u64(length, SLOT_SIZE - offset);
	size_t zeros = offset < start ? min_u64(length, start - offset) : 0;
	memset(into, 0, zeros);
	if (length > zeros)
		memcpy((uint8_t *)into + zeros, piece.data + (offset + zeros - start),
		       length - zeros);
	return length;
}

static struct bytes usual_fact(const struct hostile_source *hostile, enum fact_kind kind,
			       uint64_t key)
{
	static const char *const paths[] = {"/dev/pts/0 (deleted)", "socket:[1]",
					    "anon_inode:[eventfd]", "anon_inode:[pidfd]",
					    "anon_inode:[signalfd]"};
	const char *text = paths[key % ARRAY_LENGTH(paths)];

	if (kind == FACT_NETLINK_FAMILY)
		return (struct bytes){&hostile->netlink_family, 1};
	if (kind == FACT_SOCKET_PROTOCOL)
		text = hostile->is_netlink ? "NETLINK" : "TCP";
	else if (kind == FACT_FD_DEVICE)
		text = "char 136:0";
	else if (kind == FACT_FD_INFO)
		text = "pos: 0\nPid: 1\nsigmask: 02\neventfd-count: 1\neventfd-id: 2\n";
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}

/* A recording can hold any fact. Each is an allocation of its own, so that an overrun shows. */
static bool hostile_fact(struct source *source, enum fact_kind kind, uint64_t key,
			 struct bytes *value)
{
	struct hostile_source *hostile = hostile_of(source);
	struct bytes fact =
		hostile->has_garbled_facts ? hostile->stream : usual_fact(hostile, kind, key);

	hostile->fact_bytes += fact.length;
	if (hostile->fact_bytes > FACT_LIMIT)
		return false;
	free(hostile->fact);
	hostile->fact = xcalloc(fact.length, 1);
	memcpy(hostile->fact, fact.data, fact.length);
	*value = (struct bytes){hostile->fact, fact.length};
	return key % 8 != 5;
}

void hostile_source_open(struct hostile_source *hostile, const struct scripted_call *call,
			 struct bytes rest)
{
	*hostile = (struct hostile_source){.source = {.read = hostile_read, .fact = hostile_fact}};
	for (size_t i = 0; i < min_u64(call->piece_count, SLOT_COUNT) && rest.length >= 2; i++) {
		size_t length = min_u64(rest.data[0] | rest.data[1] << 8, rest.length - 2);

		hostile->pieces[i] = (struct bytes){rest.data + 2, min_u64(length, SLOT_SIZE)};
		rest = (struct bytes){rest.data + 2 + length, rest.length - 2 - length};
	}
	hostile->stream = rest;
}

void hostile_source_close(struct hostile_source *hostile)
{
	free(hostile->fact);
}
