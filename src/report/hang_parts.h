/* The parts of the report of --hang, as text and as JSON. */
#ifndef UTRACE_REPORT_HANG_PARTS_H
#define UTRACE_REPORT_HANG_PARTS_H

#include "report/wait_graph.h"

struct thread_run {
	struct blocked_thread **threads;
	size_t count;
};

struct hang_writer {
	/* All the threads of one process. Its groups follow. */
	void (*process)(struct buffer *out, struct thread_run process);
	/* Threads with the same stack. */
	void (*group)(struct buffer *out, struct thread_run group, enum stack_detail detail);
	void (*wait)(struct buffer *out, const struct blocked_thread *waiter, bool is_first);
	void (*cycle)(struct buffer *out, const struct blocked_thread *start);
};

extern const struct hang_writer hang_as_text, hang_as_json;

/* NULL if the leader has exited, or its name is not known. */
static inline const char *process_name(struct thread_run process)
{
	for (size_t i = 0; i < process.count; i++) {
		if (process.threads[i]->tid == process.threads[i]->process)
			return process.threads[i]->name;
	}
	return NULL;
}

#endif
