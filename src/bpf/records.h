/*
 * What the BPF programs put into the ring.
 *
 * A record is a head, a body that depends on its kind, and any number of chunks: memory,
 * descriptors, mappings. Chunks that do not fit into one record go ahead of it, in pieces.
 */
#pragma once

#include <stdint.h>

#define TASK_NAME_SIZE 16
#define KERNEL_FRAME_LIMIT 64

enum ring_record_kind {
	RING_PIECE,      /* Chunks for the thread's record with the same serial. */
	RING_ENTRY,      /* struct ring_entry */
	RING_EXIT,       /* struct ring_exit */
	RING_MAPPINGS,   /* Regions that the call has mapped. */
	RING_SUBMISSION, /* struct ring_operation */
	RING_COMPLETION, /* The same. */
	RING_LOSS,       /* struct ring_loss */
	/* Without ptrace only. */
	RING_BIRTH,  /* struct ring_life */
	RING_EXEC,   /* struct ring_life */
	RING_END,    /* struct ring_life */
	RING_SIGNAL, /* struct ring_signal */
	/* With struct ring_switch, during a call that is selected. */
	RING_SWITCH_OUT,
	RING_WAKEUP,
	RING_SWITCH_IN,
};

enum ring_record_flag {
	RING_HAS_PIECES = 1 << 0,
	RING_INCOMPLETE = 1 << 1, /* A plan could not get all that it asks for. */
	RING_STOPS = 1 << 2,      /* The thread runs no more of its code until it is resumed. */
	RING_OTHER_PID_NAMESPACE = 1 << 3,
	RING_HAS_SIBLINGS = 1 << 4,
	RING_PREDATES = 1 << 5,  /* ENTRY: the call was under way at the attach. */
	RING_ADOPTED = 1 << 6,   /* ENTRY: the same, and the thread is asleep in it. */
	RING_NEW_IMAGE = 1 << 7, /* MAPPINGS: nothing is left of the earlier ones. */
	RING_LOST_MAPPINGS = 1 << 8,
	RING_LOST_SWITCHES = 1 << 9, /* EXIT */
	RING_PREEMPTED = 1 << 10,    /* SWITCH_OUT */
	RING_ENDS_PROCESS = 1 << 11, /* END: the status is that of the whole process. */
	RING_IGNORED = 1 << 12,      /* SIGNAL: the thread has not noticed it. */
	RING_FATAL = 1 << 13,        /* SIGNAL: the same, because it has killed the process. */
	RING_ONE_CHUNK = 1 << 14,    /* PIECE: what follows that is unused room. */
	RING_OUR_NETWORK = 1 << 15,  /* ENTRY: its network namespace is ours. */
};

/* Ids are those of utrace's pid namespace. The tid of one of io_uring's threads is negated. */
struct ring_head {
	uint8_t kind;
	uint8_t abi;
	uint8_t brake_signal; /* The one that it has been sent to make it stop, or 0. */
	uint8_t chunks_at;
	uint16_t flags;
	uint16_t serial;
	int32_t tid, pid;
	uint64_t time_ns;
};

#define NO_RESUMED_CALL UINT16_MAX

struct ring_entry {
	struct ring_head head;
	int32_t number;
	uint16_t row;     /* An inner call's is not its number. */
	uint16_t resumes; /* The row of the call before it. */
	uint64_t instruction_pointer, stack_pointer;
	uint64_t args[6];
};

struct ring_exit {
	struct ring_head head;
	int64_t result;
	uint64_t instruction_pointer;
	uint64_t off_cpu_ns;
};

struct ring_operation {
	struct ring_head head;
	uint64_t ring,
		request;   /* The kernel's addresses. The second is 0 if more results follow. */
	uint64_t words[8]; /* The submission, or the completion. */
};

struct ring_loss {
	struct ring_head head;
	uint64_t calls, signals;
};

struct ring_life {
	struct ring_head head;
	int32_t other_tid; /* The parent, or the former tid. */
	int32_t status;    /* As wait gives it. */
	uint64_t cpu_ns;
};

struct ring_signal {
	struct ring_head head;
	uint64_t instruction_pointer;
	uint8_t info[48]; /* The rest of a siginfo is zero. */
};

struct ring_switch {
	struct ring_head head;
	int32_t other_tid; /* Who gets the CPU, or who wakes. 0 if it has no id here. */
	uint16_t cpu;
	uint8_t other_is_idle;
	uint8_t frame_count;
	char other_name[TASK_NAME_SIZE];
	uint64_t frames[]; /* The kernel's, of the thread that is running. */
};

enum chunk_kind {
	CHUNK_MEMORY, /* The key is an address. */
	CHUNK_STRING, /* The same, and it ends with the NUL. */
	CHUNK_FAULT,  /* Nothing can be read from this address to the end of its page. */
	CHUNK_COLD,   /* There, the page is not present. A struct captured_region, and a path. */
	CHUNK_REGION, /* A struct captured_region, and a path. */
	CHUNK_FILE, /* The key is a descriptor. If it is open, a struct captured_file and a path. */
	CHUNK_SOCKET,    /* A struct captured_socket, between a file and its path. */
	CHUNK_COMPONENT, /* Of the path of the chunk before, from the last to the first. */
	CHUNK_REGISTERS, /* The first words of a struct registers. */
	CHUNK_NAME,      /* The thread's, when it has changed. */
};

/* Its bytes follow, padded to a multiple of 8. */
struct chunk {
	uint8_t kind;
	uint8_t is_retry; /* At an exit: the entry's plan was run again. */
	uint32_t length;
	uint64_t key;
};

#define CHUNK_SIZE(length) (sizeof(struct chunk) + (((length) + 7) & ~7U))

enum path_flag {
	PATH_DELETED = 1 << 0,
	PATH_SYNTHETIC = 1 << 1, /* Its file system makes the name up, from one component. */
};

struct captured_region {
	uint64_t start, end, offset;
	uint64_t inode;
	uint32_t device; /* As the kernel packs it. */
	uint8_t path_flags;
	uint8_t is_known, is_executable, is_writable, is_vdso;
	uint8_t is_pristine;  /* A page that is not present has the file's bytes, or zeros. */
	uint8_t is_untouched; /* So has every other page. */
};

struct captured_file {
	uint64_t inode;
	uint32_t magic;  /* Of its file system. */
	uint32_t device; /* That it stands for, as the kernel packs it. */
	uint16_t mode;
	uint8_t path_flags;
	uint8_t is_semaphore : 1, is_created : 1;
	int32_t id;     /* Of an eventfd, of a pidfd's process, or of a master's terminal. */
	uint64_t value; /* An eventfd's count, or a signalfd's mask. */
};

struct captured_socket {
	uint16_t family, protocol;
	uint16_t local_port, remote_port; /* In network order. */
	uint8_t is_bound;
	uint8_t name_length;
	uint32_t peer; /* A UNIX socket's, by its inode; a netlink socket's own port. */
	uint8_t local_address[16], remote_address[16];
	uint8_t name[108];
};
