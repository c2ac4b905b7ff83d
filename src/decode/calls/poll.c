/* Sets of descriptors, and the notes on what poll and select found ready. */
#include "generated/poll.h"
#include "decode/arrays.h"
#include "decode/values.h"
#include "generated/common.h"
#include "generated/time.h"

/* The default of fs.nr_open. */
#define MOST_DESCRIPTORS (1024 * 1024)

static bool emit_timeout(struct decoder *d)
{
	if (d->call->result)
		return false;
	emit_unlabeled_key(d->out, "status");
	emit_symbol(d->out, "Timeout");
	return true;
}

static void begin_ready_list(struct decoder *d, uint64_t shown)
{
	if (shown)
		return;
	emit_unlabeled_key(d->out, "ready");
	emit_begin(d->out, GROUP_ARRAY);
}

/* Returns false if the note has nothing more to say. */
static bool emit_ready_polls(struct decoder *d)
{
	remote_ptr address = d->call->args[0];
	uint32_t count = (uint32_t)d->call->args[1];
	size_t size = SIZE(d, returned_pollfd);
	uint64_t shown = 0;
	struct fetched entry;

	if (emit_timeout(d) || !address || address + count * size <= address || d->options->opaque)
		return false;
	for (uint32_t i = 0; i < count; i++, address += size) {
		bool is_readable = fetch_bytes(d, address, size, &entry);

		if (is_readable && !FIELD(d, entry.bytes, returned_pollfd, revents))
			continue;
		begin_ready_list(d, shown++);
		if (!is_readable) {
			emit_unread(d->out, address);
			break;
		}
		if (d->options->abbreviate && shown > d->options->string_limit) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		if (!admit_element(d))
			break;
		decode_in_place(d, TYPE(d, returned_pollfd), entry.bytes);
	}
	if (shown)
		emit_end(d->out);
	return true;
}

static void emit_time_left(struct decoder *d, const struct type *type, remote_ptr timeout)
{
	if (!timeout)
		return;
	emit_key(d->out, "left");
	decode_at(d, type, timeout);
}

void decode_poll_result(struct decoder *d)
{
	emit_ready_polls(d);
}

void decode_ppoll_result(struct decoder *d)
{
	if (emit_ready_polls(d))
		emit_time_left(d, TYPE(d, timespec), d->call->args[2]);
}

void decode_ppoll_time64_result(struct decoder *d)
{
	if (emit_ready_polls(d))
		emit_time_left(d, TYPE(d, timespec64), d->call->args[2]);
}

struct descriptor_set {
	const uint8_t *bits;
	uint32_t count;
};

/* The kernel reads whole words. SET lasts until the next call of this. */
static bool fetch_set(struct decoder *d, remote_ptr address, int32_t count,
		      struct descriptor_set *set)
{
	size_t word_bits = (size_t)word_size(d) * 8;

	if (count <= 0)
		return false;
	set->count = (uint32_t)min_u64((uint64_t)count, MOST_DESCRIPTORS);

	size_t size = (set->count + word_bits - 1) / word_bits * word_size(d);
	uint8_t *room = (uint8_t *)buffer_reserve(&d->saved_bytes, size);

	set->bits = room;
	return address && fetch_some(d, address, room, size) == size;
}

/* The first member from FD on, or the count. */
static uint32_t next_member(struct descriptor_set set, uint32_t fd)
{
	while (fd < set.count && !(set.bits[fd / 8] >> fd % 8 & 1))
		fd++;
	return fd;
}

void decode_fd_set(struct decoder *d, remote_ptr address, uint64_t count)
{
	struct descriptor_set set;

	if (d->options->opaque || !fetch_set(d, address, (int32_t)count, &set)) {
		emit_unread(d->out, address);
		return;
	}
	emit_begin(d->out, GROUP_SET);
	for (uint32_t fd = next_member(set, 0); fd < set.count && admit_element(d);
	     fd = next_member(set, fd + 1))
		decode_fd(d, fd);
	emit_end(d->out);
}

/* Returns how many of the WANTED ready descriptors are still to be found. */
static uint64_t emit_ready_set(struct decoder *d, const char *name, struct descriptor_set set,
			       uint64_t wanted)
{
	uint32_t fd = next_member(set, 0);

	if (fd == set.count)
		return wanted;
	emit_key(d->out, name);
	emit_begin(d->out, GROUP_SET);
	for (; wanted && fd < set.count && admit_element(d); fd = next_member(set, fd + 1)) {
		emit_unsigned(d->out, fd);
		wanted--;
	}
	emit_end(d->out);
	return wanted;
}

/* ARGUMENTS are the count, the three sets and the time-out. */
static void emit_ready_sets(struct decoder *d, const uint64_t *arguments)
{
	static const char *const names[] = {"in", "out", "except"};
	uint64_t wanted = (uint64_t)d->call->result;
	struct descriptor_set set;

	if (emit_timeout(d))
		return;
	for (size_t i = 0; i < ARRAY_LENGTH(names) && wanted; i++)
		if (fetch_set(d, arguments[1 + i], (int32_t)arguments[0], &set))
			wanted = emit_ready_set(d, names[i], set, wanted);
	/* With nothing to say, the parentheses still show. */
	if (wanted == (uint64_t)d->call->result && !arguments[4])
		emit_decoration(d->out, "");
}

void decode_select_result(struct decoder *d)
{
	emit_ready_sets(d, d->call->args);
}

/* The first select of i386 takes its arguments from memory. */
bool decode_old_select(struct decoder *d)
{
	struct fetched block;

	if (fetch_bytes(d, d->call->args[0], SIZE(d, select_arguments), &block)) {
		decode_fields(d, TYPE(d, select_arguments), block.bytes);
	} else {
		emit_key(d->out, "arg");
		emit_unread(d->out, d->call->args[0]);
	}
	return true;
}

void decode_old_select_result(struct decoder *d)
{
	struct fetched block;

	if (!fetch_bytes(d, d->call->args[0], SIZE(d, select_arguments), &block))
		return;

	remote_ptr timeout = FIELD(d, block.bytes, select_arguments, timeout);
	const uint64_t arguments[] = {
		FIELD(d, block.bytes, select_arguments, nfds),
		FIELD(d, block.bytes, select_arguments, readfds),
		FIELD(d, block.bytes, select_arguments, writefds),
		FIELD(d, block.bytes, select_arguments, exceptfds),
		timeout,
	};

	emit_ready_sets(d, arguments);
	if (d->call->result)
		emit_time_left(d, TYPE(d, timeval), timeout);
}
