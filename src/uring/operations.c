#include "uring/operations.h"

#include "abi/names.h"
#include "base/hash.h"
#include "base/memory.h"
#include "decode/decode.h"
#include "generated/io_uring.h"

#include <stdlib.h>

#define CQE_F_MORE 0x2
#define CQE_F_NOTIF 0x8
#define FILE_INDEX_ALLOC UINT32_MAX
#define SPLICE_F_FD_IN_FIXED (1U << 31)
/* How far a list is searched. Beyond that, a result is not attributed. */
#define SEARCH_LIMIT 4096

struct pending {
	struct call call;
	pid_t tid;
	uint64_t request;
	uint32_t file_index; /* The slot for its result, plus one; or 0. */
	bool is_linked;      /* The next waits for it. */
	bool is_shown;
	struct pending *next, *last; /* The second is kept by the first of a list. */
};

static uint64_t key_of(struct ring_place place, uint64_t user_data)
{
	return hash_mix(hash_mix(1, place.ring), user_data);
}

static struct call call_from(const uint64_t *sqe, enum abi abi)
{
	uint8_t opcode = (uint8_t)sqe[0], flags = (uint8_t)(sqe[0] >> 8);
	uint32_t file_index = (uint32_t)sqe_get(sqe, SQE_FILE_INDEX);
	struct call call = {.abi = abi,
			    .number = opcode,
			    .syscall = syscall_of_operation(abi, opcode),
			    .user_data = sqe_get(sqe, SQE_USER_DATA)};

	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++) {
		uint8_t field = call.syscall->sqe_fields[i];

		call.args[i] = sqe_get(sqe, field);
		if (field == SQE_FD && flags & K_IOSQE_FIXED_FILE)
			call.args[i] |= FIXED_FILE;
	}
	if (call_has(&call, CALL_CLOSES) && file_index)
		call.args[0] = FIXED_FILE | (file_index - 1);
	if (call_takes(&call, ARG_FROM) && call_takes(&call, ARG_TO) &&
	    sqe_get(sqe, SQE_OP_FLAGS) & SPLICE_F_FD_IN_FIXED)
		call.args[0] |= FIXED_FILE;
	return call;
}

static void publish_entry(struct operations *operations, struct event event,
			  struct pending *pending)
{
	pending->call.operation_id = ++operations->last_id;
	pending->call.entered_ns = event.monotonic_ns;
	pending->call.state = CALL_RUNNING;
	event.kind = EVENT_CALL_ENTRY;
	event.call = &pending->call;
	event.abi = pending->call.abi;
	pending->is_shown = selection_wants_entry(operations->selection, &event);
	if (pending->is_shown)
		publish(operations->publisher, &event);
}

/* COMPLETION is NULL if its result will never be known. */
static void publish_exit(struct operations *operations, struct event event,
			 const struct pending *pending, const struct completion *completion)
{
	struct call call = pending->call;

	call.state = completion ? CALL_RETURNED : CALL_UNAVAILABLE;
	call.result = completion ? completion->result : 0;
	call.error = call.result < 0 && call.result >= -ERRNO_MAX ? (int)-call.result : 0;
	if (pending->file_index && !call.error)
		call.result = FIXED_FILE |
			      (pending->file_index == FILE_INDEX_ALLOC ? call.result
								       : pending->file_index - 1);
	event.kind = EVENT_CALL_EXIT;
	event.call = &call;
	if (pending->is_shown)
		publish(operations->publisher, &event);
}

void operations_miss(struct operations *operations, struct event now, uint64_t count)
{
	now.kind = EVENT_LOSS;
	now.loss.kind = LOST_OPERATIONS;
	now.loss.count = count;
	publish(operations->publisher, &now);
}

void operations_submit(struct operations *operations, struct event now, struct ring_place place,
		       const uint64_t sqe[SQE_SIZE / 8])
{
	uint8_t flags = (uint8_t)(sqe[0] >> 8);

	if (!syscall_of_operation(now.abi, 0) || operations->count == OPERATION_LIMIT) {
		operations_miss(operations, now, 1);
		return;
	}

	struct pending *pending = xcalloc(1, sizeof *pending);
	*pending = (struct pending){.call = call_from(sqe, now.abi),
				    .tid = now.tid,
				    .request = place.request,
				    .is_linked = flags & (K_IOSQE_IO_LINK | K_IOSQE_IO_HARDLINK)};
	now.call = &pending->call;
	if (decode_returns_descriptor(&now))
		pending->file_index = (uint32_t)sqe_get(sqe, SQE_FILE_INDEX);
	publish_entry(operations, now, pending);
	/* Its success is not reported, so nothing tells when it is over. */
	if (flags & K_IOSQE_CQE_SKIP_SUCCESS) {
		publish_exit(operations, now, pending, NULL);
		free(pending);
		return;
	}

	uint64_t key = key_of(place, pending->call.user_data);
	struct pending *first = map_get(&operations->pending, key);
	if (first)
		first->last->next = pending;
	else
		map_put(&operations->pending, key, first = pending);
	first->last = pending;
	operations->count++;
}

/* BEFORE is NULL for the first of its list. */
static void drop(struct operations *operations, uint64_t key, struct pending *before)
{
	struct pending *first = map_get(&operations->pending, key);
	struct pending *gone = before ? before->next : first;

	if (before) {
		before->next = gone->next;
		first->last = gone->next ? first->last : before;
	} else if (gone->next) {
		gone->next->last = gone->last;
		map_put(&operations->pending, key, gone->next);
	} else {
		map_remove(&operations->pending, key);
	}
	free(gone);
	operations->count--;
}

static bool is_one_chain(const struct pending *pending)
{
	for (unsigned steps = 0; pending->next && pending->is_linked && steps < SEARCH_LIMIT;
	     steps++)
		pending = pending->next;
	return !pending->next;
}

/* Then it matters only for their data which has ended. */
static bool are_alike(const struct pending *first)
{
	const struct pending *other = first->next;
	bool names_file = first->call.syscall->classes & CLASS_FILE ||
			  call_has(&first->call, CALL_NAMES_ADDRESS);

	for (unsigned steps = 0; other && steps < SEARCH_LIMIT; steps++, other = other->next) {
		if (names_file || other->call.syscall != first->call.syscall ||
		    other->call.args[0] != first->call.args[0] ||
		    other->call.args[2] != first->call.args[2])
			return false;
	}
	return !other;
}

void operations_complete(struct operations *operations, struct event now, struct ring_place place,
			 struct completion completion)
{
	uint64_t key = key_of(place, completion.user_data);
	struct pending *pending = map_get(&operations->pending, key), *before = NULL;

	if (completion.flags & CQE_F_NOTIF)
		return;
	while (pending && place.request && pending->request != place.request) {
		before = pending;
		pending = pending->next;
	}
	if (!pending)
		return;
	if (!place.request && !is_one_chain(pending)) {
		now.source = &empty_source;
		if (!are_alike(pending)) {
			for (; (pending = map_get(&operations->pending, key));
			     drop(operations, key, NULL))
				publish_exit(operations, now, pending, NULL);
			return;
		}
	}
	publish_exit(operations, now, pending, &completion);
	/* A multishot operation goes on. A zero-copy send only has its notice to come. */
	if (completion.flags & CQE_F_MORE && !call_takes(&pending->call, ARG_TO) &&
	    pending->tid == now.tid)
		publish_entry(operations, now, pending);
	else
		drop(operations, key, before);
}

static void forget_in(struct operations *operations, uint64_t key, pid_t tid)
{
	struct pending *before = NULL;

	for (struct pending *each = map_get(&operations->pending, key), *next; each; each = next) {
		next = each->next;
		if (each->tid == tid || tid == NO_THREAD)
			drop(operations, key, before);
		else
			before = each;
	}
}

void operations_forget(struct operations *operations, pid_t tid)
{
	const struct map *lists = &operations->pending;
	size_t count = 0;

	if (!operations->count)
		return;

	AUTO_FREE uint64_t *keys = xcalloc(lists->count, sizeof *keys);
	for (size_t i = 0; i < lists->capacity; i++) {
		if (lists->slots[i].value)
			keys[count++] = lists->slots[i].key;
	}
	while (count)
		forget_in(operations, keys[--count], tid);
}

void operations_release(struct operations *operations)
{
	operations_forget(operations, NO_THREAD);
	map_release(&operations->pending, NULL);
}
