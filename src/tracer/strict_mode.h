/*
 * seccomp's strict mode, which the kernel refuses to a task under any filter, even ours.
 *
 * So we enforce it: the request succeeds, the task stops at every call from then on, and any but
 * read, write, exit and sigreturn ends it as the kernel would.
 */
#ifndef UTRACE_TRACER_STRICT_MODE_H
#define UTRACE_TRACER_STRICT_MODE_H

#include "tracer/stop.h"
#include "tracer/task.h"

/* What a thread that has broken the rules exits with: as a shell reports SIGKILL. */
#define STRICT_MODE_STATUS 137

void strict_mode_note_request(struct task *task);
/* These are for a task whose strict_mode is set. The second may change the call's result. */
void strict_mode_check_entry(struct task *task);
void strict_mode_note_exit(struct task *task, const struct stop *stop);

#endif
