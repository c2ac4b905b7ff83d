/* Without ptrace: attaching, and the births, signals and ends of threads, in ptrace's order. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/diagnostics.h"
#include "base/memory.h"
#include "bpf/engine.h"
#include "proc/family.h"
#include "proc/syscall.h"
#include "proc/threads.h"
#include <stdio.h>

/* Of one thread in one call. */
#define QUEUED_SIGNAL_LIMIT 64

static void announce(struct capture *capture, struct bpf_thread *thread, enum thread_origin origin,
		     uint32_t thread_count, const struct ring_head *record)
{
	struct event event =
		capture_event(capture, thread, EVENT_ATTACHED, record, (struct bytes){0});

	event.attached.origin = origin;
	event.attached.thread_count = thread_count;
	event.attached.parent = record && record->kind == RING_BIRTH
					? ((const struct ring_life *)record)->other_tid
					: 0;
	publish(capture->publisher, &event);
}

static void detach(struct capture *capture, struct bpf_thread *thread, enum call_state state,
		   const struct ring_head *record)
{
	calls_cut_short(capture, thread, state, record);

	struct event event =
		capture_event(capture, thread, EVENT_DETACHED, record, (struct bytes){0});

	publish(capture->publisher, &event);
	capture_remove_thread(capture, thread);
}

/* Attaching */

static void explain_absence(const struct capture *capture, pid_t tid)
{
	if (map_get(&capture->threads.by_tid, (uint64_t)tid))
		return;
	if (kill(tid, 0) < 0 && errno == ESRCH)
		say_error(ESRCH, "attach: %d", tid);
	else
		say("attach: %d: it has exited, or is a kernel thread", tid);
}

static bool attach(struct capture *capture, pid_t tid, enum thread_origin origin, const char *name)
{
	AUTO_BUFFER struct buffer found = {0};
	pid_t pid = capture->options.follows_forks ? proc_process_of(tid) : 0;
	struct bpf_thread *named = NULL;

	loaded_set_target(capture->loaded, pid ? pid : tid);
	/* A thread that is not traced yet may make another behind the census. */
	for (size_t before = SIZE_MAX; found.length != before;) {
		before = found.length;
		loaded_take_census(capture->loaded, CENSUS_ATTACH, &found);
	}

	const struct census_line *lines = (const struct census_line *)found.data;
	size_t count = found.length / sizeof *lines;

	for (size_t i = 0; i < count; i++) {
		struct bpf_thread *thread =
			threads_add(&capture->threads, lines[i].tid, lines[i].pid, NULL);

		if (thread->tid == tid)
			named = thread;
		else
			announce(capture, thread, ORIGIN_SIBLING, 1, NULL);
	}
	if (named && name)
		snprintf(named->name, sizeof named->name, "%.*s", TASK_NAME_SIZE - 1, name);
	if (named)
		announce(capture, named, origin, (uint32_t)count, NULL);
	return count;
}

bool capture_attach(struct capture *capture, pid_t tid, enum thread_origin origin, const char *name)
{
	if (tid == getpid())
		say("attach: %d: that is the tracer itself", tid);
	else if (attach(capture, tid, origin, name))
		return true;
	else
		explain_absence(capture, tid);
	return false;
}

/* One that is not traced yet may have a child behind the listing. */
void capture_attach_descendants(struct capture *capture, pid_t ancestor)
{
	for (bool found = true; found;) {
		AUTO_FREE pid_t *pids = proc_list_descendants(ancestor);

		found = false;
		for (const pid_t *pid = pids; *pid; pid++)
			found |= !threads_find(&capture->threads, *pid) &&
				 attach(capture, *pid, ORIGIN_NAMED, NULL);
	}
}

bool capture_has_threads(const struct capture *capture)
{
	return capture->status->live_tasks > 0;
}

/* Births */

struct bpf_thread *lives_announce(struct capture *capture, const struct ring_head *record,
				  struct bytes chunks)
{
	struct thread_table *table = &capture->threads;
	const struct ring_life *life = (const struct ring_life *)record;
	bool is_birth = record->kind == RING_BIRTH;
	const struct chunk *name = NULL;

	/* Another task writes these, and they may trail the thread's end. */
	if (record->kind >= RING_SWITCH_OUT || record->flags & (RING_IGNORED | RING_FATAL))
		return NULL;

	pid_t tid = record->kind == RING_EXEC ? life->other_tid : record->tid;
	struct bpf_thread *thread = threads_find(table, tid);

	/* The tid's last owner has ended unseen, unless the census has met this very thread. */
	if (thread && !thread->has_records)
		return thread;
	if (thread)
		detach(capture, thread, CALL_UNAVAILABLE, record);
	thread = threads_add(table, tid, record->pid,
			     is_birth ? threads_find(table, life->other_tid) : NULL);
	if (is_birth && (name = chunks_find_kind(&(struct chunks){chunks, 0}, CHUNK_NAME)))
		memcpy(thread->name, chunk_contents(name), TASK_NAME_SIZE);
	announce(capture, thread, ORIGIN_FORKED, 1, record);
	return thread;
}

static void take_exec(struct capture *capture, struct bpf_thread *thread,
		      const struct ring_life *exec)
{
	pid_t tid = exec->head.tid;
	struct bpf_thread *leader = threads_find(&capture->threads, tid);

	if (leader == thread) {
		capture_note_exec(capture, thread, tid);
	} else if (leader) {
		calls_cut_short(capture, leader, CALL_UNFINISHED, &exec->head);
		capture_remove_thread(capture, leader);
		capture_note_exec(capture, thread, tid);

		struct event event = capture_event(capture, thread, EVENT_SUPERSEDED, &exec->head,
						   (struct bytes){0});

		event.former_tid = exec->other_tid;
		publish(capture->publisher, &event);
	} else {
		/* Its next record announces it under its new tid. */
		detach(capture, thread, CALL_DETACHED, &exec->head);
	}
}

/* Signals */

static void show_signal(struct capture *capture, struct bpf_thread *thread,
			const struct ring_signal *signal, struct bytes chunks)
{
	struct event event = capture_event(capture, thread, EVENT_SIGNAL, &signal->head, chunks);
	uint8_t info[SIGINFO_SIZE] = {0};

	memcpy(info, signal->info, sizeof signal->info);
	memcpy(&event.signal.number, info, sizeof event.signal.number);
	event.signal.info = info;
	event.instruction_pointer = signal->instruction_pointer;
	publish(capture->publisher, &event);
	if (event.signal.number == SIGSTOP && !(signal->head.flags & RING_IGNORED)) {
		event.kind = EVENT_GROUP_STOP;
		publish(capture->publisher, &event);
	}
}

void lives_show_queued_signals(struct capture *capture, struct bpf_thread *thread)
{
	const struct ring_signal *queue = (const struct ring_signal *)thread->queued_signals.data;

	for (size_t i = 0; i < thread->queued_signals.length / sizeof *queue; i++)
		show_signal(capture, thread, &queue[i], (struct bytes){0});
	thread->queued_signals.length = 0;
	if (!thread->unqueued_signals)
		return;

	struct event event =
		capture_event(capture, thread, EVENT_LOSS, &queue->head, (struct bytes){0});

	event.loss.kind = LOST_SIGNALS;
	event.loss.count = thread->unqueued_signals;
	thread->unqueued_signals = 0;
	publish(capture->publisher, &event);
}

/* One that is never delivered can come during a call, but a line cannot. */
static void take_signal(struct capture *capture, struct bpf_thread *thread,
			const struct ring_signal *signal, struct bytes chunks)
{
	if (!(signal->head.flags & (RING_IGNORED | RING_FATAL)))
		calls_cut_short(capture, thread, CALL_UNAVAILABLE, &signal->head);
	if (!thread->call_shown && !thread->held_entry.length) {
		show_signal(capture, thread, signal, chunks);
	} else if (thread->queued_signals.length < QUEUED_SIGNAL_LIMIT * sizeof *signal ||
		   signal->head.flags & RING_FATAL) {
		buffer_add(&thread->queued_signals, signal, sizeof *signal);
	} else {
		thread->unqueued_signals++;
	}
}

/* Ends */

static void show_end(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_life *end)
{
	bool is_killed = WIFSIGNALED(end->status);
	struct event event = capture_event(capture, thread, is_killed ? EVENT_KILLED : EVENT_EXITED,
					   &end->head, (struct bytes){0});

	if (is_killed) {
		event.signal.number = WTERMSIG(end->status);
		event.signal.core_dumped = WCOREDUMP(end->status);
	} else {
		event.exit_status = WEXITSTATUS(end->status);
	}
	publish(capture->publisher, &event);
	capture_remove_thread(capture, thread);
}

/* A leader's end stands for that of its process, so it comes last, with the process's status. */
static void take_end(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_life *end)
{
	struct bpf_process *process = thread->process;
	bool is_leader = thread->tid == end->head.pid;
	struct bpf_thread *leader = process->thread_count == 2 ? process->ended_leader : NULL;
	bool is_final = end->head.flags & RING_ENDS_PROCESS;

	calls_cut_short(capture, thread, CALL_UNFINISHED, &end->head);
	thread->last_cpu_ns = end->cpu_ns;
	if (is_leader && capture->options.follows_forks && (process->thread_count > 1 || !is_final))
		process->ended_leader = thread;
	else if (is_leader && !is_final)
		detach(capture, thread, CALL_UNFINISHED, &end->head);
	else
		show_end(capture, thread, end);
	if (leader && is_final)
		show_end(capture, leader, end);
}

void lives_take(struct capture *capture, struct bpf_thread *thread, const struct ring_head *record,
		struct bytes chunks)
{
	thread->has_records |= record->kind != RING_SIGNAL;
	if (record->kind == RING_EXEC)
		take_exec(capture, thread, (const struct ring_life *)record);
	else if (record->kind == RING_END)
		take_end(capture, thread, (const struct ring_life *)record);
	else if (record->kind == RING_SIGNAL)
		take_signal(capture, thread, (const struct ring_signal *)record, chunks);
}

static bool has_vanished(const struct capture *capture, pid_t tid)
{
	struct proc_syscall in_proc;

	return !capture_has_threads(capture) || !proc_syscall_read(tid, &in_proc);
}

void lives_let_go(struct capture *capture, bool only_vanished)
{
	AUTO_FREE pid_t *tids = xcalloc(capture->threads.by_tid.count + 1, sizeof *tids);
	size_t count = 0;

	MAP_FOR_EACH(&capture->threads.by_tid, struct bpf_thread, thread) {
		if (!only_vanished ||
		    (has_vanished(capture, thread->tid) && thread != thread->process->ended_leader))
			tids[count++] = thread->tid;
	}
	/* One that has ended only just now has its record on the way. */
	capture_catch_up(capture, UINT64_MAX);
	for (size_t i = 0; i < count; i++) {
		struct bpf_thread *thread = threads_find(&capture->threads, tids[i]);

		if (thread)
			detach(capture, thread, only_vanished ? CALL_UNAVAILABLE : CALL_DETACHED,
			       NULL);
	}
}
