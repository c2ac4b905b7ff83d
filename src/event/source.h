/* Where a decoder's knowledge of a thread comes from: the stopped thread, or a recording. */
#pragma once

#include "abi/abi.h"
#include "base/buffer.h"

#include <stdbool.h>

/* What the kernel knows and memory does not hold. Recordings store these values: only append.
 * To ask about another process's fd, add its pid times 2^32 to the key. */
enum fact_kind {
	FACT_FD_PATH,        /* Key: an fd. The text of its link in /proc, with any " (deleted)". */
	FACT_CWD,            /* Key: 0. */
	FACT_INTERFACE_NAME, /* Key: the index of a network interface. */
	FACT_SOCKET_PROTOCOL, /* Key: an fd. The kernel's name for it: "TCP", "NETLINK". */
	FACT_NETLINK_FAMILY, /* Key: an fd. One byte, such as NETLINK_ROUTE; unknown until bound. */
	FACT_SOCKET_ENDS,    /* Key: an fd. As in -yy, less the "]"; then maybe a NUL and a UNIX
				address. */
	FACT_FD_DEVICE,      /* Key: an fd of a device. "char 1:3" or "block 7:0". */
	FACT_FD_INFO,        /* Key: an fd. The text of its file in /proc/PID/fdinfo. */
	FACT_PID_NAME,       /* Key: a tid as the thread sees it; 0 for itself. */
	/* Key: an id as the thread sees it. Ours, in decimal; unknown if the namespaces are one. */
	FACT_OUR_PID,
	FACT_OUR_PGID,
	FACT_OUR_SID,
	/* Key: a CLONE_NEW flag, plus a tid (0 for itself) times 2^32. Its link:
	 * "uts:[4026531838]". */
	FACT_NAMESPACE,
	FACT_BOOT_TIME,      /* Key: 0. Nanoseconds since the epoch, in 8 bytes. */
	FACT_SHARES_PIDS,    /* Key: 0. Known, and empty, if the thread is in our pid namespace. */
	FACT_GENERIC_FAMILY, /* Key: the id of a generic netlink family. Its name. */
	FACT_PROCESS_ID,     /* Key: 0. The pid of the thread's process, as a pid_t. */
	FACT_THREAD_STATE,   /* Key: 0. A letter, as ps has it. Only a snapshot knows it. */
	/* Key: an fd, or AT_FDCWD. Known, and empty, if the " (deleted)" of its path is part of its
	 * name. */
	FACT_NAMED_DELETED,
	FACT_COMMAND_LINE, /* Key: 0. Each argument ends in a NUL. */
	FACT_GIVEN_NAME, /* Key: 0. What its language calls the thread. Only a snapshot knows it. */
	FACT_CPU_TIME,   /* Key: 0. Of the thread so far: nanoseconds, in 8 bytes. */
	FACT_FD_CREATED, /* Key: an fd. Known, and empty, if opening it has made the file. */
	FACT_VIRTUAL_CPU, /* Key: an fd. Where its struct kvm_run is mapped, and its number: 8 bytes
			     each. */
	/* An SELinux context. That of a file may go on with a NUL and the one that the policy
	 * wants. */
	FACT_CONTEXT,      /* Key: 0. */
	FACT_FD_CONTEXT,   /* Key: an fd. */
	FACT_PATH_CONTEXT, /* Key: the path's address, plus its directory's fd times 2^48. */
};

#define DELETED_MARK " (deleted)"

struct stack;

struct source {
	/* Copies as much of the range's start as is readable, and returns that length. */
	size_t (*read)(struct source *source, remote_ptr address, void *into, size_t length);
	/* False if unknown. VALUE is valid until the next call. */
	bool (*fact)(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value);
	/* The thread's call stack, or NULL if there is none. Valid as long as the event. */
	const struct stack *(*stack)(struct source *source);
	/* What the last read got from ADDRESS on was not needed. May be NULL. */
	void (*unread)(struct source *source, remote_ptr address);
	/* How many reads have ended early because the bytes, though readable, were not captured. */
	uint64_t misses;
	bool is_stopped_thread; /* So at a call's exit, its input is still there. */
};

/* For a thread that has run on since its event. */
extern struct source empty_source;
bool source_knows_no_fact(struct source *source, enum fact_kind kind, uint64_t key,
			  struct bytes *value);

/* After reading past a string's NUL: what lies there is nothing that a recording should hold. */
static inline void source_end_string(struct source *source, remote_ptr nul)
{
	if (source->unread)
		source->unread(source, nul + 1);
}

/*
 * Puts up to LIMIT bytes of a string in TEXT, and says in *CUT if there are more. False if
 * it cannot be read.
 */
bool source_read_string(struct source *source, remote_ptr address, uint32_t limit,
			struct buffer *text, bool *cut);

/* False unless it gets all of it. */
static inline bool source_read_all(struct source *source, remote_ptr address, void *into,
				   size_t length)
{
	return address && source->read(source, address, into, length) == length;
}

/* 0 if it cannot be read. */
static inline uint64_t source_read_word(struct source *source, remote_ptr address, size_t size)
{
	uint64_t value = 0;

	return source_read_all(source, address, &value, size) ? value : 0;
}
