/*
 * The owner of a lock in memory that processes share.
 *
 * The lock holds the tid that its owner has in its own pid namespace, which need not be the
 * waiter's. So the owner is known only if just one thread has that tid and the memory.
 */
#pragma once

#include "abi/abi.h"

#include <stdbool.h>
#include <sys/types.h>

#define REMEMBERED_OWNERS 64

struct remembered_owner {
	pid_t waiter, id;
	remote_ptr word;
	bool is_shared;
	pid_t owner;
	uint64_t expiry_ns;
};

/* All zero to begin with. */
struct shared_owners {
	struct remembered_owner slots[REMEMBERED_OWNERS];
};

/* False if WORD is in private memory after all. Otherwise *OWNER is our tid for ID, or 0. */
bool shared_owner_find(struct shared_owners *owners, pid_t waiter, remote_ptr word, pid_t id,
		       pid_t *owner);
