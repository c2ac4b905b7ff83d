/* Keeps the history of each shown process's mappings, from perf events on its threads. */
#ifndef UTRACE_TRACER_PROCESS_WATCH_H
#define UTRACE_TRACER_PROCESS_WATCH_H

#include "symbols/address_space.h"
#include "tracer/mapping_history.h"
#include "tracer/perf_watch.h"

/* One program in one process: execve starts another. */
struct watched_process {
	pid_t pid;
	size_t thread_count;
	struct map unwatched_threads; /* A set of tids. */
	struct mapping_history history;
	struct region_oracle oracle;
	struct address_space *space; /* As the history has it. */
};

struct watched_thread {
	struct watched_process *process;
	remote_ptr first_sp;       /* Its stack reaches at least this high. */
	struct buffer fault_start; /* See sampling.c. */
};

struct process_watch {
	struct perf_stream stream;
	struct unwinder *unwinder;
	struct map by_pid;
	struct map by_task; /* By its address, which outlasts a change of tid. */
};

/* WITH_DATA adds the mappings that hold no code. OPTION is for messages. */
void process_watch_start(struct process_watch *watch, struct tasks *tasks,
			 struct unwinder *unwinder, bool with_data, const char *option);
/* After perf_watch_finish. */
void process_watch_release(struct process_watch *watch);

/* The thread of TASK, with its process's history moved on to TIME_NS. NULL if it is not watched. */
struct watched_thread *process_watch_at(struct process_watch *watch, const struct task *task,
					uint64_t time_ns);

#endif
