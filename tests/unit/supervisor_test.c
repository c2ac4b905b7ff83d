/* Scripted stops go in; the events and ptrace requests that come out are compared as text. */
#include "unit.h"

#include "abi/names.h"
#include "tracer/seccomp/program.h"
#include "tracer/supervisor.h"

#include "tracer/seccomp/filter.h"
#include <errno.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

/* Beyond the kernel's largest pid, so that nothing here can reach a real process. */
enum {
	A = 5000000,
	B,
	C
};

static bool scripted;
static struct buffer happened;
static struct tasks tasks;
static struct tracer_options options;
static struct selection selection;
static struct user_regs_struct registers;
static pid_t reaped_tid;

static char letter(pid_t tid)
{
	return (char)('A' + tid - A);
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
long __real_ptrace(int request, pid_t tid, void *address, void *data);
int __real_waitid(idtype_t type, id_t id, siginfo_t *info, int flags);

long __wrap_ptrace(int request, pid_t tid, void *address, void *data)
{
	if (!scripted)
		return __real_ptrace(request, tid, address, data);
	if (request == PTRACE_GETREGS) {
		memcpy(data, &registers, sizeof registers);
		return 0;
	}
	buffer_printf(&happened, "%s %c",
		      request == PTRACE_SYSCALL     ? "step"
		      : request == PTRACE_CONT      ? "run"
		      : request == PTRACE_LISTEN    ? "listen"
		      : request == PTRACE_DETACH    ? "detach"
		      : request == PTRACE_INTERRUPT ? "interrupt"
						    : "poke",
		      letter(tid));
	if (data)
		buffer_printf(&happened, " %ld", (long)data);
	buffer_add_text(&happened, "; ");
	return 0;
}

int __wrap_waitid(idtype_t type, id_t id, siginfo_t *info, int flags)
{
	if (!scripted)
		return __real_waitid(type, id, info, flags);
	errno = ECHILD;
	return (pid_t)id == reaped_tid ? -1 : 0;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void note_event(struct sink *sink, const struct event *event)
{
	static const char *const kinds[] = {"ATTACHED",   "ENTRY",  "EXIT",   "SIGNAL",
					    "STOPPED",    "EXITED", "KILLED", "DETACHED",
					    "SUPERSEDED", "ABI"};
	static const char *const states[] = {"", "", " unfinished", " unavailable", " detached"};

	buffer_printf(&happened, "%s %c", kinds[event->kind], letter(event->tid));
	if (event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_CALL_EXIT)
		buffer_printf(&happened, " %s%s", event->call->syscall->name,
			      states[event->call->state]);
	buffer_add_text(&happened, "; ");
}

#define EXPECT(text)                                                                               \
	do {                                                                                       \
		ck_assert_str_eq(buffer_string(&happened), text);                                  \
		happened.length = 0;                                                               \
	} while (0)

#define STOP(task, stop_kind, ...)                                                                 \
	supervisor_handle(&tasks,                                                                  \
			  &(struct stop){.tid = (task), .kind = STOP_##stop_kind, __VA_ARGS__})
#define NUMBER(name) (uint64_t) syscall_number_by_name(ABI_X86_64, #name)
#define ENTER(task, name) STOP(task, CALL_ENTRY, .entry.number = NUMBER(name))
#define FILTERED(task, name, first)                                                                \
	STOP(task, CALL_FILTERED, .entry = {NUMBER(name), {first}, SECCOMP_OUR_DATA})
#define RETURN(task, value) STOP(task, CALL_EXIT, .result = (value))

/* Leaves A as the command, running. FILTER names the selected calls, or is NULL for no filter. */
static void begin(bool follow_forks, const char *filter)
{
	static struct sink sink = {.accept = note_event};
	static struct publisher publisher = {.sink = &sink};
	static struct filter_observer observer;

	scripted = true;
	registers.orig_rax = UINT64_MAX;
	selection_init(&selection);
	if (filter)
		syscall_set_parse(&selection.calls, filter);
	options = (struct tracer_options){.selection = &selection, .follow_forks = follow_forks};
	tasks_init(&tasks, &options, &publisher);
	if (filter)
		filter_observer_add(&observer, &tasks, &selection.calls, false);
	tasks.filtered = filter;
	tasks.command_pid = A;
	tasks_add(&tasks, A, ROLE_SHOWN, ORIGIN_LAUNCHED);
	STOP(A, INTERRUPT);
	happened.length = 0;
}

static void begin_with_thread(bool follow_forks, const char *filter)
{
	begin(follow_forks, filter);
	STOP(A, NEW_TASK, .other_tid = B);
	STOP(B, INTERRUPT);
	happened.length = 0;
}

TEST(fork_reports_the_child_at_its_first_stop)
{
	begin(true, NULL);
	ENTER(A, fork);
	STOP(A, NEW_TASK, .other_tid = B);
	RETURN(A, B);
	EXPECT("ENTRY A fork; step A; step A; EXIT A fork; step A; ");
	STOP(A, EXITED, .exit_status = 3);
	ck_assert_uint_eq(tasks.awaited_count, 1);
	STOP(B, INTERRUPT);
	STOP(B, EXITED);
	EXPECT("EXITED A; ATTACHED B; step B; EXITED B; ");
	ck_assert_uint_eq(tasks.awaited_count, 0);
	ck_assert_int_eq(tasks.outcome.status, 3);
}

TEST(vfork_returns_after_the_child_has_run)
{
	begin(true, NULL);
	ENTER(A, vfork);
	STOP(A, NEW_TASK, .other_tid = B);
	STOP(B, INTERRUPT);
	ENTER(B, execve);
	STOP(B, EXEC, .other_tid = B);
	RETURN(A, B);
	RETURN(B, 0);
	EXPECT("ENTRY A vfork; step A; step A; ATTACHED B; step B; ENTRY B execve; step B; step B; "
	       "EXIT A vfork; step A; EXIT B execve; step B; ");
}

TEST(a_child_may_stop_before_its_parent_reports_it)
{
	begin(true, NULL);
	ENTER(A, clone);
	STOP(B, INTERRUPT);
	STOP(A, NEW_TASK, .other_tid = B);
	EXPECT("ENTRY A clone; step A; ATTACHED B; step B; step A; ");
	ck_assert_uint_eq(tasks.awaited_count, 2);
}

TEST(a_child_may_end_before_its_parent_reports_it)
{
	begin(true, NULL);
	ENTER(A, clone);
	STOP(B, INTERRUPT);
	STOP(B, EXITED);
	reaped_tid = B;
	STOP(A, NEW_TASK, .other_tid = B);
	ck_assert_uint_eq(tasks.awaited_count, 1);
}

TEST(exec_from_a_thread_takes_over_the_leaders_tid)
{
	begin_with_thread(true, NULL);
	ENTER(A, pause);
	ENTER(B, execve);
	STOP(A, EXITING);
	EXPECT("ENTRY A pause; step A; ENTRY B execve; step B; EXIT A pause unfinished; step A; ");
	STOP(A, EXEC, .other_tid = B);
	RETURN(A, 0);
	EXPECT("SUPERSEDED A; step A; EXIT A execve; step A; ");
	ck_assert_ptr_null(tasks_find(&tasks, B));
	STOP(A, EXITED, .exit_status = 7);
	ck_assert_uint_eq(tasks.awaited_count, 0);
	ck_assert_int_eq(tasks.outcome.status, 7);
}

TEST(exec_from_a_hidden_thread_shows_only_the_end)
{
	begin_with_thread(false, "read");
	FILTERED(A, read, 0);
	STOP(A, EXEC, .other_tid = B);
	FILTERED(A, read, 0);
	STOP(A, EXITED);
	EXPECT("ENTRY A read; step A; EXIT A read unfinished; run A; run A; EXITED A; ");
}

TEST(a_group_stop_lasts_until_sigcont)
{
	begin(false, NULL);
	STOP(A, SIGNAL, .signal.number = SIGSTOP);
	STOP(A, GROUP, .signal.number = SIGSTOP);
	EXPECT("SIGNAL A; step A 19; STOPPED A; listen A; ");
	STOP(A, INTERRUPT);
	STOP(A, SIGNAL, .signal.number = SIGCONT);
	EXPECT("step A; SIGNAL A; step A 18; ");
}

TEST(a_restarted_call_knows_what_it_resumes)
{
	begin(false, NULL);
	ENTER(A, nanosleep);
	RETURN(A, -ERRNO_RESTART_RESTARTBLOCK);
	STOP(A, SIGNAL, .signal.number = SIGWINCH);
	ENTER(A, restart_syscall);
	EXPECT("ENTRY A nanosleep; step A; EXIT A nanosleep; step A; SIGNAL A; step A 28; "
	       "ENTRY A restart_syscall; step A; ");
	ck_assert_str_eq(tasks_find(&tasks, A)->call.resumes->name, "nanosleep");
}

TEST(our_interrupt_restarts_epoll_wait_but_never_close)
{
	begin(false, NULL);
	registers.rax = -EINTR;
	registers.orig_rax = NUMBER(epoll_wait);
	STOP(A, INTERRUPT);
	EXPECT("poke A -514; step A; ");
	registers.orig_rax = NUMBER(close);
	STOP(A, INTERRUPT);
	EXPECT("step A; ");
}

TEST(an_eintr_that_was_shown_stands)
{
	begin(false, NULL);
	ENTER(A, epoll_wait);
	RETURN(A, -EINTR);
	registers.rax = -EINTR;
	registers.orig_rax = NUMBER(epoll_wait);
	STOP(A, SIGNAL, .signal.number = SIGCHLD);
	EXPECT("ENTRY A epoll_wait; step A; EXIT A epoll_wait; step A; SIGNAL A; step A 17; ");
}

static size_t count_of(const char *word)
{
	size_t count = 0;

	for (const char *at = buffer_string(&happened); (at = strstr(at, word)); at++)
		count++;
	return count;
}

TEST(sigkill_at_any_moment_leaves_nothing_open)
{
	const struct stop life[] = {
		{.kind = STOP_INTERRUPT},
		{.kind = STOP_CALL_ENTRY, .entry.number = NUMBER(read)},
		{.kind = STOP_CALL_EXIT, .result = -ERRNO_RESTARTSYS},
		{.kind = STOP_SIGNAL, .signal.number = SIGSTOP},
		{.kind = STOP_GROUP, .signal.number = SIGSTOP},
		{.kind = STOP_INTERRUPT},
		{.kind = STOP_CALL_ENTRY, .entry.number = NUMBER(execve)},
		{.kind = STOP_EXEC, .other_tid = B},
		{.kind = STOP_CALL_EXIT},
	};

	for (size_t lived = 0; lived <= ARRAY_LENGTH(life); lived++) {
		for (int way = 0; way < 4; way++) {
			begin(true, NULL);
			STOP(A, NEW_TASK, .other_tid = B);
			for (size_t i = 0; i < lived; i++) {
				struct stop stop = life[i];

				stop.tid = B;
				supervisor_handle(&tasks, &stop);
			}
			if (way & 1)
				STOP(B, VANISHED, .was_at_call = true);
			if (way & 2)
				STOP(B, EXITING);
			STOP(B, KILLED, .signal.number = SIGKILL);
			ck_assert_uint_eq(count_of("ENTRY B"), count_of("EXIT B"));
			ck_assert_uint_eq(count_of("ATTACHED B"), 1);
			ck_assert_uint_eq(count_of("KILLED B"), 1);
			ck_assert_uint_eq(tasks.awaited_count, 1);
			ck_assert_uint_eq(tasks.by_tid.count, 1);
			tasks_release(&tasks);
		}
	}
}

TEST(a_result_that_sigkill_took_away_is_unavailable)
{
	begin(false, NULL);
	ENTER(A, read);
	STOP(A, VANISHED, .was_at_call = true);
	STOP(A, KILLED, .signal.number = SIGKILL);
	EXPECT("ENTRY A read; step A; EXIT A read unavailable; KILLED A; ");
	ck_assert_int_eq(tasks.outcome.signal, SIGKILL);
}

TEST(detaching_passes_a_pending_signal_on)
{
	begin(false, NULL);
	supervisor_let_go(&tasks);
	STOP(A, SIGNAL, .signal.number = SIGUSR1);
	EXPECT("interrupt A; detach A 10; DETACHED A; ");
	ck_assert_uint_eq(tasks.awaited_count, 0);
}

TEST(detaching_takes_in_a_child_that_is_born_meanwhile)
{
	begin(true, NULL);
	supervisor_let_go(&tasks);
	STOP(A, NEW_TASK, .other_tid = B);
	ck_assert_uint_eq(tasks.awaited_count, 1);
	STOP(B, INTERRUPT);
	EXPECT("interrupt A; detach A; DETACHED A; detach B; ");
	ck_assert_uint_eq(tasks.awaited_count, 0);
}

TEST(a_filtered_task_stops_twice_for_a_call_and_a_hidden_one_once)
{
	begin_with_thread(false, "read");
	FILTERED(A, read, 0);
	RETURN(A, 0);
	FILTERED(B, read, 0);
	STOP(B, SIGNAL, .signal.number = SIGUSR1);
	EXPECT("ENTRY A read; step A; EXIT A read; run A; run B; run B 10; ");
	ck_assert_uint_eq(tasks.awaited_count, 1);
}

TEST(filtered_tasks_are_never_detached)
{
	begin(false, "read");
	FILTERED(A, read, 0);
	supervisor_let_go(&tasks);
	RETURN(A, 0);
	EXPECT("ENTRY A read; step A; EXIT A read detached; DETACHED A; run A; ");
	ck_assert_uint_eq(tasks.awaited_count, 0);
}

TEST(an_early_child_waits_to_learn_whether_it_is_untraced)
{
	begin(true, "read");
	FILTERED(A, clone, CLONE_UNTRACED | SIGCHLD);
	STOP(C, INTERRUPT);
	EXPECT("poke A 17; step A; ");
	STOP(A, NEW_TASK, .other_tid = C);
	EXPECT("poke A 8388625; step A; poke C 8388625; run C; ");
	ck_assert_uint_eq(tasks.awaited_count, 1);
}
