/* What the scheduler did with a thread. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

/* Recordings store these values: only append. */
enum successor_kind {
	SUCCESSOR_NONE,     /* The call kept its CPU. */
	SUCCESSOR_TRACED,   /* Another traced thread ran in its place. */
	SUCCESSOR_UNTRACED, /* Something else had the CPU, or nothing did. */
	SUCCESSOR_UNKNOWN,  /* As UNTRACED, or a traced thread whose switches were not seen. */
	/* Its own were not seen: there is no back_ns, and runq and blocked hold our delay too. */
	SUCCESSOR_UNWATCHED,
	SUCCESSOR_IDLE, /* Nothing ran. Only the BPF engine can tell that from UNTRACED. */
	SUCCESSOR_KIND_COUNT,
};

/* Recordings store these values: only append. */
enum waker_kind {
	WAKER_UNKNOWN, /* Or it did not sleep. */
	WAKER_THREAD,
	WAKER_TIMER,
	WAKER_INTERRUPT,
	WAKER_KIND_COUNT,
};

#define SCHEDULE_NAME_SIZE 16

/* Where a call's time went. */
struct call_schedule {
	/* These add up to the call's wall_ns. */
	uint64_t cpu_ns, runq_ns, blocked_ns, tracer_ns;

	/* About the longest time that the call was off its CPU. */
	enum successor_kind successor_kind;
	pid_t successor;
	uint64_t to_successor_ns; /* From the switch-out to the successor's switch-in. */
	uint64_t back_ns;         /* From the switch-out to the thread's next switch-in. */
	/* Only the BPF engine knows these. An id is 0 outside our pid namespace. */
	char successor_name[SCHEDULE_NAME_SIZE];
	enum waker_kind waker_kind;
	pid_t waker;
	char waker_name[SCHEDULE_NAME_SIZE];
};

struct context_switch {
	bool out;
	bool preempted; /* It was switched out while it could have run. */
	uint32_t cpu;
};
