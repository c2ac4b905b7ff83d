/* What happened to a traced thread. The tracer and replay make these; sinks take them. */
#ifndef UTRACE_EVENT_EVENT_H
#define UTRACE_EVENT_EVENT_H

#include "abi/syscalls.h"
#include "event/activity.h"
#include "event/lock_wait.h"
#include "event/schedule.h"
#include "event/source.h"

#include <sys/types.h>

#define SIGINFO_SIZE 128

enum call_state {
	CALL_RUNNING,
	CALL_RETURNED,
	CALL_UNFINISHED,  /* The thread ended inside it, as in exit_group. */
	CALL_UNAVAILABLE, /* It returned, but the thread was killed before the result was read. */
	CALL_DETACHED,    /* Tracing ended first. */
};

/* What -e inject= did to a call. */
enum call_tampering {
	TAMPERED_RESULT = 1 << 0,
	TAMPERED_MEMORY = 1 << 1,
	TAMPERED_TIME = 1 << 2,
};

struct call {
	enum abi abi;
	uint64_t number;
	const struct syscall *syscall;   /* NULL for an unknown number. */
	uint64_t args[SYSCALL_MAX_ARGS]; /* Zero-extended from the ABI's word. */
	/* For restart_syscall: the call that it continues, or NULL if that is not known. */
	const struct syscall *resumes;
	remote_ptr stack_pointer;
	uint64_t entered_ns;  /* The entry event's monotonic_ns. */
	bool predates_attach; /* The thread was in it already, and the attach has restarted it. */

	unsigned tampered;            /* enum call_tampering */
	const struct lock_wait *lock; /* NULL unless it waits for one, and locks are asked for. */

	enum call_state state;
	uint64_t wall_ns; /* Up to its CALL_EXIT, whether or not it has returned. */
	/* The rest holds in CALL_RETURNED only. */
	int64_t result;     /* Sign-extended from the ABI's word. */
	int error;          /* A positive errno value, or 0. */
	uint64_t system_ns; /* CPU time in the kernel; measured only if a sink needs it. */
	const struct call_schedule *schedule; /* NULL unless it was measured. */
};

/* Its index in sets of calls, or SYSCALL_NUMBER_LIMIT if no set can hold it. */
static inline unsigned call_row(const struct call *call)
{
	if (call->syscall)
		return call->syscall->row;
	return call->number < FIRST_INNER_ROW ? (unsigned)call->number : SYSCALL_NUMBER_LIMIT;
}

static inline bool call_has(const struct call *call, enum call_attribute attribute)
{
	return syscall_has(call->syscall, attribute);
}

static inline bool call_takes(const struct call *call, enum argument_role role)
{
	return syscall_register_of(call->syscall, role) >= 0;
}

/* 0 if it takes none. */
static inline uint64_t call_argument(const struct call *call, enum argument_role role)
{
	return call_takes(call, role) ? call->args[syscall_register_of(call->syscall, role)] : 0;
}

/* For code that is about one call alone. What several have in common is an attribute. */
static inline bool call_is(const struct call *call, const char *name)
{
	return call->syscall && strcmp(call->syscall->name, name) == 0;
}

/*
 * A thread's events begin with ATTACHED and end with EXITED, KILLED or DETACHED. Each CALL_ENTRY
 * has one CALL_EXIT before that end. Recordings store these values: only append.
 */
enum event_kind {
	EVENT_ATTACHED,
	EVENT_CALL_ENTRY,
	EVENT_CALL_EXIT,
	EVENT_SIGNAL,
	EVENT_GROUP_STOP,
	EVENT_EXITED,
	EVENT_KILLED,
	EVENT_DETACHED,
	/*
	 * Thread former_tid has called execve and takes over this event's tid, with its running
	 * call. former_tid has no further events, and the tid's old owner has no call running.
	 */
	EVENT_SUPERSEDED,
	EVENT_ABI_CHANGED,
	/* Between calls. The source has a stack for the last two, of one frame at least. */
	EVENT_MARKER,
	EVENT_PAGE_FAULT,
	EVENT_SAMPLE,
	/* At any moment of a thread's life. Their source knows nothing. */
	EVENT_SWITCH,
	EVENT_LOSS, /* The kernel has dropped some of the thread's switches, faults or samples. */
};

enum thread_origin {
	ORIGIN_LAUNCHED, /* The command. */
	ORIGIN_NAMED,    /* Named by -p. */
	ORIGIN_SIBLING,  /* Another thread of a process named by -p; comes before that one. */
	ORIGIN_FORKED,   /* Made by a traced thread. */
};

struct event {
	enum event_kind kind;
	pid_t tid;
	enum abi abi; /* The thread's, as last seen. */
	uint64_t monotonic_ns;
	uint64_t realtime_ns;
	remote_ptr instruction_pointer; /* 0 if unknown. */
	struct source *source;          /* Never NULL. Valid until the sink returns. */
	union {
		const struct call *call; /* CALL_ENTRY, CALL_EXIT */
		struct {
			enum thread_origin origin;
			uint32_t thread_count; /* With ORIGIN_NAMED: itself and its siblings. */
		} attached;
		struct {
			int number;
			const uint8_t *info; /* SIGNAL: SIGINFO_SIZE bytes in the native layout. */
			bool core_dumped;    /* KILLED */
		} signal;                    /* SIGNAL, GROUP_STOP, KILLED */
		int exit_status;             /* EXITED */
		pid_t former_tid;            /* SUPERSEDED */
		const struct marker_hit *marker;
		struct page_fault fault;
		uint64_t sample_period_ns; /* The CPU time that a SAMPLE stands for. */
		struct context_switch context_switch;
		struct {
			enum loss_kind kind;
			uint64_t count;
		} loss;
	};
};

/* The events at which a thread's name is looked up, and recorded: where it may be new. */
static inline bool event_can_show_name(const struct event *event)
{
	if (event->kind == EVENT_CALL_EXIT)
		return call_has(event->call, CALL_RENAMES);
	return event->kind <= EVENT_DETACHED || event->kind == EVENT_MARKER;
}

/* The process of an ATTACHED event's thread. The thread itself, if that is not known. */
static inline pid_t event_process(const struct event *attached)
{
	pid_t process = attached->tid;
	struct bytes value;

	if (attached->source->fact(attached->source, FACT_PROCESS_ID, 0, &value) &&
	    value.length == sizeof process)
		memcpy(&process, value.data, sizeof process);
	return process;
}

/* Of two moments, either of which may be 0 for never. */
static inline uint64_t earlier_moment(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns && b_ns ? min_u64(a_ns, b_ns) : a_ns | b_ns;
}

/* A consumer of events: trace lines, JSON, a summary, a recording. */
struct sink {
	void (*accept)(struct sink *sink, const struct event *event);
	/* Writes out what is buffered. Called within 25 ms of an event. NULL in a group is fine. */
	void (*flush)(struct sink *sink);
	/* Prints closing reports and frees the sink. False if the run must count as failed. */
	bool (*finish)(struct sink *sink);
	/*
	 * For what is due when nothing happens. A live run calls it before each flush, and at the
	 * moment of CLOCK_MONOTONIC that it last returned, unless that is 0. May be NULL in a
	 * group.
	 */
	uint64_t (*wake)(struct sink *sink, uint64_t now_ns);
};

#endif
