/* Keeps the history of each shown process's mappings, from perf events on its threads. */
#pragma once

#include "perf/mapping_history.h"
#include "perf/streams.h"
#include "proc/memory.h"
#include "symbols/maps/address_space.h"
#include "unwind/unwinder.h"

/* One program in one process: execve starts another. */
struct watched_process {
	pid_t pid;
	size_t thread_count;
	struct map unwatched_threads; /* A set of tids. */
	struct mapping_history history;
	struct region_oracle oracle;
	struct remote_source memory;
	struct address_space *space; /* As the history has it. */
};

struct watched_thread {
	struct watched_process *process;
	pid_t tid;
	struct buffer fault_start; /* See sampling.c. */
};

struct process_watch {
	struct perf_stream stream;
	struct unwinder *unwinder;
	struct map by_pid;
	struct map by_tid;
};

/* WITH_DATA adds the mappings that hold no code. OPTION is for messages. */
void process_watch_start(struct process_watch *watch, struct perf_watch *perf,
			 struct unwinder *unwinder, bool with_data, const char *option);
/* After every thread has ended. */
void process_watch_release(struct process_watch *watch);

/* Moves its process's history on to TIME_NS. NULL if it is not watched. */
struct watched_thread *process_watch_at(const struct perf_thread *thread, uint64_t time_ns);
