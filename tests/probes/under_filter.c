/* Does things that utrace's seccomp filter could break. The tests select chdir. */
#include "probe.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/time.h>
#include <sys/wait.h>

static void *selected_call_works(void *unused)
{
	REQUIRE(chdir("/") == 0);
	return NULL;
}

static void require_success_of(pid_t child)
{
	int status;

	REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void in_child(void (*function)(void))
{
	pid_t child = fork();

	if (child == 0) {
		function();
		_exit(0);
	}
	require_success_of(child);
}

static void family(void)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, selected_call_works, NULL) == 0);
	pthread_join(thread, NULL);
	selected_call_works(NULL);
}

static void untraced_children(void)
{
	struct clone_args args = {.flags = CLONE_UNTRACED, .exit_signal = SIGCHLD};

	for (int version = 0; version < 2; version++) {
		long child = version ? raw(SYS_clone3, &args, sizeof args)
				     : raw(SYS_clone, CLONE_UNTRACED | SIGCHLD);

		REQUIRE(args.flags == CLONE_UNTRACED);
		if (child == 0) {
			in_child(family);
			_exit(chdir("/"));
		}
		require_success_of((pid_t)child);
	}
}

static void load_rule_for_chdir(uint32_t action, unsigned flags)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_chdir, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, action),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog filter = {COUNT_OF(code), code};

	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	if (flags)
		REQUIRE(raw(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) == 0);
	else
		REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
}

static void chdir_is_denied(void)
{
	REQUIRE(raw(SYS_chdir, "/denied") == -EDOM);
}

static void own_filter(void)
{
	load_rule_for_chdir(SECCOMP_RET_ERRNO | EDOM, 0);
	chdir_is_denied();
	in_child(chdir_is_denied);
}

static pthread_barrier_t meeting;

static void *meet_twice(void *unused)
{
	pthread_barrier_wait(&meeting);
	pthread_barrier_wait(&meeting);
	chdir_is_denied();
	return NULL;
}

static void own_filter_for_all_threads(void)
{
	pthread_t thread;

	pthread_barrier_init(&meeting, NULL, 2);
	REQUIRE(pthread_create(&thread, NULL, meet_twice, NULL) == 0);
	pthread_barrier_wait(&meeting);
	load_rule_for_chdir(SECCOMP_RET_ERRNO | EDOM, SECCOMP_FILTER_FLAG_TSYNC);
	pthread_barrier_wait(&meeting);
	pthread_join(thread, NULL);
}

static void own_trace_rule(void)
{
	load_rule_for_chdir(SECCOMP_RET_TRACE, 0);
	REQUIRE(raw(SYS_chdir, "/") == -ENOSYS);
}

static void strict_mode(void)
{
	raw(SYS_exit, prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) != 0);
}

static pid_t strict_tid;

static void *break_strict_mode(void *unused)
{
	strict_tid = gettid();
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
	REQUIRE(write(STDOUT_FILENO, "", 0) == 0);
	raw(SYS_mkdirat, AT_FDCWD, "forbidden", 0777);
	return unused;
}

static void strict_mode_broken(void)
{
	break_strict_mode(NULL);
}

static void strict_thread_broken(void)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, break_strict_mode, NULL) == 0);
	pthread_join(thread, NULL);
	/* Until its end is collected, the kernel would report ours in its place. */
	while (raw(SYS_tgkill, getpid(), strict_tid, 0) == 0)
		sched_yield();
}

static void strict_mode_clock(void)
{
	signal(SIGSEGV, SIG_DFL);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT) == 0);
#ifndef __aarch64__
	raw(SYS_exit, __builtin_ia32_rdtsc() == 0);
#endif
}

static void clone_parent(void)
{
	long sibling = raw(SYS_clone, CLONE_PARENT | SIGCHLD);

	if (sibling == 0)
		_exit(0);
	while (kill((pid_t)sibling, 0) == 0)
		sched_yield();
}

/* The wait must end by its time-out, although ignored signals come more often than that. */
static void ignored_signals(void)
{
	struct epoll_event event;

	signal(SIGALRM, SIG_IGN);
	pid_t parent = getpid();
	pid_t sender = fork();
	while (sender == 0 && getppid() == parent) {
		kill(parent, SIGALRM);
		usleep(2000);
	}
	if (sender == 0)
		_exit(0);
	REQUIRE(epoll_wait(epoll_create1(0), &event, 1, 50) == 0);
}

static volatile int other_queue;

/* It leaves a good descriptor where the first argument was. */
static int raise_ignored(void)
{
	raise(SIGWINCH);
	return other_queue;
}

/* A handler's EINTR stands, whether an ignored signal comes after it or before. */
static void handled_and_ignored_signals(void)
{
	struct sigaction action = {.sa_handler = (void *)raise_ignored};
	struct epoll_event event;
	sigset_t none;
	int queue = epoll_create1(0);

	other_queue = epoll_create1(0);
	sigemptyset(&none);
	sigfillset(&action.sa_mask);
	sigaction(SIGALRM, &action, NULL);
	ualarm(50000, 50000);
	REQUIRE(epoll_wait(queue, &event, 1, -1) == -1 && errno == EINTR);
	ualarm(0, 0);

	signal(SIGHUP, SIG_IGN);
	sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
	raise(SIGHUP);
	raise(SIGALRM);
	REQUIRE(epoll_pwait(queue, &event, 1, -1, &none) == -1 && errno == EINTR);
}

static void traced_by_parent(void)
{
	int status;
	pid_t child = fork();

	if (child == 0) {
		REQUIRE(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		raise(SIGSTOP);
		in_child(family);
		_exit(chdir("/"));
	}
	REQUIRE(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
	REQUIRE(ptrace(PTRACE_CONT, child, NULL, NULL) == 0);
	while (waitpid(child, &status, 0) == child && WIFSTOPPED(status))
		ptrace(PTRACE_CONT, child, NULL, NULL);
	REQUIRE(status == 0);
}

static void attached_to_by_parent(void)
{
	int ends[2];
	int status;
	char byte;

	REQUIRE(pipe(ends) == 0);
	pid_t child = fork();
	if (child == 0)
		_exit(read(ends[0], &byte, 1) != 1 || chdir("/") != 0);
	REQUIRE(ptrace(PTRACE_SEIZE, getpid(), NULL, NULL) < 0); /* As strace does first. */
	REQUIRE(ptrace(PTRACE_ATTACH, child, NULL, NULL) == 0);
	REQUIRE(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
	REQUIRE(ptrace(PTRACE_DETACH, child, NULL, NULL) == 0);
	REQUIRE(write(ends[1], "", 1) == 1);
	require_success_of(child);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*function)(void);
	} cases[] = {
		{"family", family},
		{"untraced-children", untraced_children},
		{"own-filter", own_filter},
		{"own-filter-for-all-threads", own_filter_for_all_threads},
		{"own-trace-rule", own_trace_rule},
		{"strict-mode", strict_mode},
		{"strict-mode-broken", strict_mode_broken},
		{"strict-thread-broken", strict_thread_broken},
		{"strict-mode-clock", strict_mode_clock},
		{"clone-parent", clone_parent},
		{"ignored-signals", ignored_signals},
		{"handled-and-ignored-signals", handled_and_ignored_signals},
		{"traced-by-parent", traced_by_parent},
		{"attached-to-by-parent", attached_to_by_parent},
	};

	for (size_t i = 0; i < COUNT_OF(cases); i++) {
		if (strcmp(argv[1], cases[i].name) != 0)
			continue;
		if (argc > 2)
			in_child(cases[i].function);
		else
			cases[i].function();
		return 0;
	}
	return EXIT_FAILURE;
}
