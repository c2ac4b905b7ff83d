/*
 * Makes calls of io_uring's submissions and completions, for any engine.
 *
 * A completion names its operation only by the user_data, which programs may use for many at once.
 * A result is never given to an operation that might not be its own.
 */
#pragma once

#include "event/publisher.h"
#include "filter/selection.h"

/* Set the first two members, and zero the rest. */
struct operations {
	struct publisher *publisher;
	const struct selection *selection;
	struct map pending; /* Lists, from the oldest, by ring and user_data. */
	size_t count;
	uint64_t last_id;
};

struct completion {
	uint64_t user_data;
	int32_t result;
	uint32_t flags;
};

/* Which ring it is, and if the engine knows that, which request. Both are only compared. */
struct ring_place {
	uint64_t ring, request;
};

/* NOW has the thread, the time and the source. */
void operations_submit(struct operations *operations, struct event now, struct ring_place place,
		       const uint64_t sqe[SQE_SIZE / 8]);
void operations_complete(struct operations *operations, struct event now, struct ring_place place,
			 struct completion completion);
void operations_miss(struct operations *operations, struct event now, uint64_t count);
/* Those of a thread that has ended. */
void operations_forget(struct operations *operations, pid_t tid);
void operations_release(struct operations *operations);
