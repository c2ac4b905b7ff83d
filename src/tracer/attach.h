/* Seizing running processes, for -p. */
#pragma once

#include "tracer/tasks.h"

/* Says why if it cannot. With -f, takes the process's other threads too. */
void attach_to(struct tasks *tasks, pid_t pid);

/*
 * Seizes the threads that were being made while their makers were seized, and returns their
 * number, counting one that must wait for an execve. Call when every seized thread has stopped
 * once, so that none is still at it.
 */
size_t attach_latecomers(struct tasks *tasks);

/* Says why PTRACE_SEIZE failed with ERROR, and what to do about it. */
void attach_explain_failure(pid_t pid, int error);
