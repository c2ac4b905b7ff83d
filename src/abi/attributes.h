/*
 * What is known of a call beyond its arguments. Its line in syscalls/ says so, as in
 *
 * 	call read(fd fd, buf out bytes[ret], count ulong) %desc +from(fd) +buffer +eintr
 *
 * Code asks for an attribute, and not for a call by name. So a new call, or another architecture's
 * name for an old one, needs only its line. Each X below gives the name in C and in syscalls/.
 */
#pragma once

/* clang-format off */
#define CALL_ATTRIBUTES(X) \
	X(INFALLIBLE, infallible)             /* No result is an error. */ \
	/* Its data is at argument 1, with the count at 2. */ \
	X(BUFFER, buffer) \
	X(VECTOR, vector) \
	X(MESSAGE, message) \
	X(MESSAGES, messages)                 /* Its result counts messages, not bytes. */ \
	X(UNCOUNTED, uncounted)               /* Its bytes are not those of a file or a socket. */ \
	X(PIECEMEAL, piecemeal)               /* A signal makes it return what it has moved so far. */ \
	/* What a stop does while it is blocked. With none of these, that is not known. */ \
	X(RESTARTS, restarts)                 /* Nothing that shows. */ \
	X(COUNTS_DOWN, counts_down)           /* It restarts, but the stop is added to its time-out. */ \
	X(EINTR, eintr)                       /* It may fail, and may then be restarted. */ \
	X(EAGAIN_ON_TIMEOUT, eagain_on_timeout) \
	X(CONTINUES, continues)               /* It goes on with the call before it. */ \
	/* What it waits for. */ \
	X(FUTEX, futex) \
	X(SLEEPS, sleeps) \
	X(POLLS, polls)                       /* It returns 0 when its time is up. */ \
	X(WAITS, waits) \
	X(REAPS, reaps) \
	X(SUSPENDS, suspends)                 /* Until a signal has been handled. */ \
	X(LOCKS, locks)                       /* It may wait for a lock on argument 0. */ \
	X(ACCEPTS, accepts) \
	X(CONNECTS, connects) \
	/* Descriptors and files. */ \
	X(OPENS, opens)                       /* Its result is a descriptor of the file that it names. */ \
	X(CLOSES, closes)                     /* Argument 0, even if it fails. */ \
	X(CREATES, creates)                   /* Its last path. With +removes too, its first is gone. */ \
	X(TRUNCATES, truncates) \
	X(DUPLICATES, duplicates)             /* Argument 0. */ \
	X(INHERITABLE, inheritable)           /* Without this or +cloexec, execve closes its result. */ \
	X(CLOEXEC_IS_1, cloexec_is_1) \
	X(KEEPS_PATHS, keeps_paths)           /* It closes nothing, and moves or removes no file. */ \
	X(ACTS_LATER, acts_later)             /* It lets the kernel close and move files unseen. */ \
	X(POLLFDS, pollfds) \
	X(FD_SETS, fd_sets) \
	X(PACKED, packed)                     /* Argument 0 points to the arguments. */ \
	X(NAMES_ADDRESS, names_address)       /* Of a socket. */ \
	X(GIVES_ADDRESS, gives_address) \
	/* Mappings. Any call of %memory may change them; these say how. */ \
	X(MAPS, maps) \
	X(UNMAPS, unmaps) \
	X(REMAPS, remaps) \
	X(PROTECTS, protects) \
	/* Threads and signals. */ \
	X(FORKS, forks) \
	X(CLONE_ARGS, clone_args)             /* Argument 0 points to its flags. */ \
	X(SHARES_MEMORY, shares_memory)       /* With its child, whatever the flags. */ \
	X(EXECS, execs) \
	X(EXITS, exits) \
	X(RENAMES, renames)                   /* It may change its thread's name. */ \
	X(GIVES_PID, gives_pid) \
	X(KILLS, kills) \
	X(SETS_MASK, sets_mask) \
	X(SETS_ACTION, sets_action) \
	X(SETS_OLD_ACTION, sets_old_action)   /* With a struct from before rt_sigaction. */ \
	X(SIGRETURN, sigreturn) \
	/* How often two runs of one program make it. With none of these, equally often. */ \
	X(REGULAR_IF_ALONE, regular_if_alone) \
	X(IRREGULAR, irregular) \
	X(CONTENDED, contended)

/* These name an argument. */
#define CALL_ROLES(X) \
	X(FROM, from)                         /* The descriptor that it moves bytes from. */ \
	X(TO, to) \
	X(MSG_FLAGS, msg_flags) \
	X(TIMEOUT, timeout)                   /* Relative: milliseconds, or a pointer to a struct. */ \
	X(CLONE_FLAGS, clone_flags)           /* The CLONE_ flags of namespaces and children. */ \
	X(REMOVES, removes)                   /* The path that loses its file. */ \
	X(SEMAPHORE_OPERATIONS, semaphores)   /* With the set at argument 0, and their count at 2. */ \
	X(OPEN_FLAGS, open_flags) \
	X(CLOEXEC, cloexec)                   /* The flags that may hold O_CLOEXEC. */ \
	X(PAIR, pair)                         /* Where it puts two new descriptors. */ \
	X(MODE, mode)                         /* Of the file that it creates. */
/* clang-format on */

#define AS_ATTRIBUTE(name, spelling) CALL_##name,
enum call_attribute {
	CALL_ATTRIBUTES(AS_ATTRIBUTE) CALL_ATTRIBUTE_COUNT
};

#define AS_ROLE(name, spelling) ARG_##name,
enum argument_role {
	CALL_ROLES(AS_ROLE) ARGUMENT_ROLE_COUNT
};
