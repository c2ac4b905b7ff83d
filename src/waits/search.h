/* What the finders of each kind of wait share. */
#pragma once

#include "proc/descriptors.h"
#include "waits/census.h"

struct search {
	struct census *census;
	const struct waiter *waiter;
	const struct call *call;
	struct resources *found;
	unsigned escapes; /* Of the call as a whole. */
};

enum direction {
	TO_READ,
	TO_WRITE,
};

/* search.c. The result is valid until the next one. */
struct resource *search_add(struct search *search, enum resource_kind kind, int fd,
			    const char *name, const char *detail);
void resource_add_holder(struct search *search, struct resource *resource, pid_t pid);
/* For what has no name by which others could open it, and was made by OWNER. */
void resource_note_unseen_holders(struct search *search, struct resource *resource, uid_t owner);
/* For a wait that the process's own handler of a signal could end. */
void resource_note_own_handlers(const struct search *search, struct resource *resource);
bool search_catches(const struct search *search, int signal);
bool search_read(const struct search *search, remote_ptr address, void *into, size_t length);
bool holding_is_file(struct holding *holding, const struct statx *file);

/* channels.c. False for a file that is always ready. */
bool find_descriptor_wait(struct search *search, int fd, enum direction direction);
void find_polled(struct search *search);
/* sockets.c */
void find_socket_wait(struct search *search, int fd, const struct statx *file,
		      enum direction direction);
/* children.c */
void find_children(struct search *search);
bool find_pidfd_wait(struct search *search, int fd);
/* file_locks.c */
void find_file_lock(struct search *search);
/* shared.c */
void find_semaphore(struct search *search);
void find_shared_futex(struct search *search);
/* kernel.c. The wait is known already if anything has been found. */
void find_kernel_wait(struct search *search);
