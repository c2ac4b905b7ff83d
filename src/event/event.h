/* What happened to a traced thread. The tracer and replay make these; sinks take them. */
#pragma once

#include "abi/syscalls.h"
#include "event/activity.h"
#include "event/lock_wait.h"
#include "event/schedule.h"
#include "event/source.h"

#include "event/snapshot.h"
#include <sys/types.h>

#define SIGINFO_SIZE 128
/* The tid of an EVENT_LOSS whose thread is not known. Its slots are all zero. */
#define NO_THREAD 0

/* Of io_uring's that are pending at one time. */
#define OPERATION_LIMIT 65536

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

	/* For an operation of io_uring, of which a thread may have many at a time. */
	uint64_t operation_id; /* Unique in the run; 0 for an ordinary call. */
	uint64_t user_data;

	enum call_state state;
	uint64_t wall_ns; /* Up to its CALL_EXIT, whether or not it has returned. */
	/* The rest holds in CALL_RETURNED only. */
	int64_t result;     /* Sign-extended from the ABI's word. */
	int error;          /* A positive errno value, or 0. */
	uint64_t system_ns; /* CPU time in the kernel; measured only if a sink needs it. */
	const struct call_schedule *schedule; /* NULL unless it was measured. */
	/* Known only if a sink needs the circumstances. */
	bool made_file;    /* It has opened a file that was not there before. */
	const char *cause; /* Of its failure, as checked at that moment; or NULL. */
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

static inline bool call_has_timeout_argument(const struct call *call)
{
	uint64_t argument = call_argument(call, ARG_TIMEOUT);

	return call_takes(call, ARG_TIMEOUT) &&
	       (call->syscall->timeout_size ? argument != 0 : (int32_t)argument >= 0);
}

/* For code that is about one call alone. What several have in common is an attribute. */
static inline bool call_is(const struct call *call, const char *name)
{
	return call->syscall && strcmp(call->syscall->name, name) == 0;
}

/*
 * A thread's events begin with ATTACHED and end with EXITED, KILLED or DETACHED. Each CALL_ENTRY
 * has one CALL_EXIT before that end. Those of operations may come at any time, and the
 * dispatcher ends the ones that are left. Recordings store these values: only append.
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
	EVENT_MARKER,
	EVENT_PAGE_FAULT,
	EVENT_SAMPLE,
	EVENT_SWITCH,
	EVENT_LOSS, /* Some of the thread's events were dropped here. */
	/* Only in a snapshot. */
	EVENT_WAIT,
	EVENT_TASK,
};

#define EVENT_KIND_COUNT (EVENT_TASK + 1)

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
	const struct call *last_call; /* The last that stopped it, shown or not. NULL if unknown. */
	struct source *source;        /* Never NULL. Valid until the sink returns. */
	/* The dispatcher adds these. */
	struct traced_thread *thread;
	bool is_selected;
	bool awaits_outcome; /* CALL_ENTRY: only its exit tells whether it is selected. */
	union {
		const struct call *call; /* CALL_ENTRY, CALL_EXIT */
		struct {
			enum thread_origin origin;
			uint32_t thread_count; /* With ORIGIN_NAMED: itself and its siblings. */
			pid_t parent;          /* With ORIGIN_FORKED: who made it, or 0. */
		} attached;
		struct {
			int number;
			const uint8_t *info; /* SIGNAL: SIGINFO_SIZE bytes in the native layout. */
			bool core_dumped;    /* KILLED */
		} signal;                    /* SIGNAL, GROUP_STOP, KILLED */
		int exit_status;             /* EXITED */
		pid_t former_tid;            /* SUPERSEDED */
		const struct marker_hit *marker;
		const struct resource *resource; /* WAIT */
		const struct language_task *task;
		struct page_fault fault;
		uint64_t sample_period_ns; /* The CPU time that a SAMPLE stands for. */
		struct context_switch context_switch;
		struct {
			enum loss_kind kind;
			uint64_t count;
		} loss;
	};
};

/* What is known of each kind of event. */
enum event_trait {
	EVENT_ENDS_THREAD = 1 << 0,
	EVENT_AT_ANY_TIME = 1 << 1, /* Even during a call. */
	EVENT_SHOWS_NAME = 1 << 2,  /* The thread's name may be new, so it is looked up. */
	EVENT_HAS_SIGNAL = 1 << 3,  /* -e signal selects it. */
	EVENT_IS_ACTIVITY = 1 << 4, /* It is shown only if an option asks for its kind. */
	EVENT_SHOWS_STACK = 1 << 5, /* With -k. */
	EVENT_NEEDS_STACK = 1 << 6, /* Its source has one, of one frame at least. */
	EVENT_CHANGES_STATE =
		1 << 7, /* Of a thread or its call, so sinks get it even if unselected. */
};

struct event_traits {
	const char *name; /* Its type in JSON, if it has one. */
	unsigned flags;
};

extern const struct event_traits event_traits[EVENT_KIND_COUNT];

static inline bool event_is(const struct event *event, enum event_trait trait)
{
	return event_traits[event->kind].flags & trait;
}

static inline bool event_can_show_name(const struct event *event)
{
	return event->kind == EVENT_CALL_EXIT ? call_has(event->call, CALL_RENAMES)
					      : event_is(event, EVENT_SHOWS_NAME);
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

static inline bool event_is_operation(const struct event *event)
{
	return (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_EXIT) &&
	       event->call->operation_id;
}

/* Of two moments, either of which may be 0 for never. */
static inline uint64_t earlier_moment(uint64_t a_ns, uint64_t b_ns)
{
	return a_ns && b_ns ? min_u64(a_ns, b_ns) : a_ns | b_ns;
}
