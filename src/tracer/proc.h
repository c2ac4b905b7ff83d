/* What /proc says about a thread. */
#ifndef UTRACE_TRACER_PROC_H
#define UTRACE_TRACER_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

/* The first number of a line of /proc/TID/status, or -1. */
long proc_status_number(pid_t tid, const char *key);

/* The threads of TID's process, ending in 0 and to be freed. */
pid_t *proc_list_threads(pid_t tid);

/* LINK is "ns/pid" or the like. */
bool proc_same_namespace(pid_t a, pid_t b, const char *link);
/* The id on the line KEY, such as NSpid, as the thread itself sees it; or -1. */
pid_t proc_innermost_id(pid_t tid, const char *key);

#endif
