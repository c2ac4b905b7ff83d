/*
 * Hiding the EINTR that tracing causes.
 *
 * Most blocked calls restart by themselves after a stop, but a few, such as epoll_wait, fail. Two
 * things stop a task only because it is traced: our interrupts, and signals that it ignores. There
 * we change EINTR to ERESTARTNOHAND, which the kernel turns back if a handler runs.
 *
 * The kernel starts the time-out of such a call again in full. So we keep its first deadline, and
 * then interrupt the call and give it the result of a time-out.
 */
#pragma once

#include "tracer/tasks.h"

/* A detach interrupts the call that a task is about to make, so it must wait for some to end. */
bool restart_must_see_exit(const struct task *task);

void restart_after_interrupt(struct task *task);
void restart_after_signal(struct tasks *tasks, struct task *task, const struct stop *stop);
/* For a thread that is stopped once and let go. SIGNAL is what it stopped for, or 0. */
void restart_before_release(pid_t tid, int signal);

/* An EINTR stands if the trace has shown it, or if job control would cause it anyway. */
void restart_note_exit(struct task *task, const struct stop *stop);
void restart_note_group_stop(struct task *task);
/* Call while task->call is still the previous call. */
void restart_note_entry(struct task *task, const struct stop *stop);

/* Interrupts the calls whose time is up. Returns when to call again, or 0. */
uint64_t restart_keep_deadlines(struct tasks *tasks, uint64_t now_ns);
