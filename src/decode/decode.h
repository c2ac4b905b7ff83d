/* Decoding a call: the only header of decode/ that other folders include. */
#pragma once

#include "event/event.h"

enum fd_detail {
	FD_DETAIL_PATH = 1 << 0,
	FD_DETAIL_SOCKET = 1 << 1,
	FD_DETAIL_DEVICE = 1 << 2,
	FD_DETAIL_EVENTFD = 1 << 3,
	FD_DETAIL_PIDFD = 1 << 4,
	FD_DETAIL_SIGNALFD = 1 << 5,
};

enum pid_detail {
	PID_DETAIL_NAME = 1 << 0,
	PID_DETAIL_NAMESPACE = 1 << 1,
};

enum kvm_detail {
	KVM_NO_DETAIL,
	KVM_EXIT_REASON,
	KVM_RUN_STATE,
};

enum context_detail {
	CONTEXT_TYPE = 1 << 0,
	CONTEXT_FULL = 1 << 1,
	CONTEXT_MISMATCH = 1 << 2,
};

struct decode_options {
	uint32_t string_limit;  /* -s */
	bool abbreviate;        /* No -v. */
	unsigned fd_details;    /* enum fd_detail */
	unsigned pid_details;   /* enum pid_detail */
	bool opaque;            /* Outside -e verbose=: structs and arrays stay addresses. */
	bool raw;               /* In -e raw=: every argument is a number. */
	bool omits_environment; /* Its values are not read, even without `abbreviate`. */
	bool extended;          /* --decode-more: also what strace leaves as numbers and bytes. */
	enum kvm_detail kvm;
	unsigned contexts;     /* enum context_detail */
	bool is_for_recording; /* It reads whatever a replay with other options may. */
	bool new_namespaces;   /* -e namespace=new */
};

struct emitter;

/* Decodes one thread's calls, one at a time, and keeps what a call's exit needs from its entry. */
struct decoder;

/* The decoder owns OUT. */
struct decoder *decoder_new(struct emitter *out);
void decoder_free(struct decoder *d);

/*
 * The arguments that are known on entry, without the call's name or parentheses. Returns false if
 * more of them wait for the exit. OPTIONS must last until the call's result has been decoded.
 */
bool decode_entry(struct decoder *d, const struct event *entry,
		  const struct decode_options *options);
/* The other arguments. For a call that did not return, it only closes what JSON has open. */
void decode_exit(struct decoder *d, const struct event *exit);
/* What follows "= " for a CALL_RETURNED: a value, "-1 ENOENT (...)" or "? ERESTARTSYS (...)". */
void decode_result(struct decoder *d, const struct event *exit);

#define WORKING_DIRECTORY (-100) /* AT_FDCWD, in every ABI. */

/* The descriptors and file names that a call acts on. Returning true ends the visit. */
struct operand_visitor {
	bool (*descriptor)(struct operand_visitor *visitor, int fd);
	bool (*path)(struct operand_visitor *visitor, struct bytes path);
	/*
	 * If set, it is used in place of path, and a directory is visited as a descriptor only when
	 * it has no name after it. NAME is not empty.
	 */
	bool (*name)(struct operand_visitor *visitor, int directory, struct bytes name);
};

/* True if the visitor ended the visit. */
bool decode_operands(const struct event *entry, struct operand_visitor *visitor);

/* The data that a call has read or written, for -e read= and -e write=. */
struct transfer_visitor {
	bool (*wants)(struct transfer_visitor *visitor, int fd, bool is_write);
	void (*message)(struct transfer_visitor *visitor, uint64_t index, uint64_t buffer_count);
	/* INDEX is its place in an iovec, or -1. */
	void (*buffer)(struct transfer_visitor *visitor, int64_t index, remote_ptr address,
		       uint64_t length);
};

/* After decode_result. */
void decode_transfer(struct decoder *d, const struct event *exit, struct transfer_visitor *visitor);

/* The siginfo of an EVENT_SIGNAL, with its braces. */
void decode_signal(struct decoder *d, const struct event *signal,
		   const struct decode_options *options);

/* Whether it gives a new descriptor if it succeeds. */
bool decode_returns_descriptor(const struct event *entry);

/*
 * After decode_result, for -e kvm=vcpu+: the virtual CPU's state before or after a KVM_RUN, as the
 * text of a line. False, with nothing emitted, if there is none.
 */
bool decode_virtual_cpu(struct decoder *d, bool is_after);

/* Adds what OPTIONS show of an SELinux context, as a fact gives it. */
void decode_context_text(struct buffer *text, struct bytes fact,
			 const struct decode_options *options);
