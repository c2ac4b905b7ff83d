#include "run/launch.h"

#include "base/capabilities.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "tracer/attach.h"
#include "tracer/seccomp/program.h"

#include <errno.h>
#include <grp.h>
#include <linux/securebits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

void launch_prepare(struct launch *launch, const struct run_options *options,
		    const struct syscall_set *stopping)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		die_error(errno, "socketpair");
	*launch = (struct launch){
		.options = options,
		.launcher_end = ends[0],
		.tracer_end = ends[1],
		/* With SIGCHLD ignored, a child's status would be lost. */
		.sigchld_was_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN,
	};
	if (options->filter == FILTER_AT_LAUNCH)
		seccomp_build(stopping, SECCOMP_TO_TRACER, &launch->filter);
}

void launch_release(struct launch *launch)
{
	close_variable(&launch->launcher_end);
	close_variable(&launch->tracer_end);
	buffer_release(&launch->filter);
}

/* What the two send each other, three times in all. */
struct greeting {
	pid_t tracer; /* 0 if there is none, and no more is said. */
	int loads_filter;
};

static bool greet(int socket, const struct greeting *greeting)
{
	return send(socket, greeting, sizeof *greeting, MSG_NOSIGNAL) == sizeof *greeting;
}

static bool be_greeted(int socket, struct greeting *greeting)
{
	return read_all(socket, greeting, sizeof *greeting) == sizeof *greeting;
}

static _Noreturn void give_up(const char *step)
{
	say_error(errno, "%s", step);
	_exit(EXIT_FAILURE);
}

/* Returns whether to load the filter. */
static bool wait_to_be_seized(int socket)
{
	struct greeting greeting;

	if (!be_greeted(socket, &greeting))
		_exit(EXIT_FAILURE);
	/* Under Yama, only an ancestor may attach without this. */
	prctl(PR_SET_PTRACER, greeting.tracer);
	if (!greeting.tracer)
		return false;
	if (!greet(socket, &greeting) || !be_greeted(socket, &greeting))
		_exit(EXIT_FAILURE);
	prctl(PR_SET_PTRACER, 0);
	return greeting.loads_filter;
}

static void assume(const struct identity *identity)
{
	int securebits = prctl(PR_GET_SECUREBITS);

	/* With this bit, a setuid program would keep its capabilities when it gives up root. */
	if (securebits > 0 && (securebits & SECBIT_NO_SETUID_FIXUP))
		prctl(PR_SET_SECUREBITS, securebits & ~SECBIT_NO_SETUID_FIXUP);
	if (setgroups(identity->group_count, identity->groups) < 0)
		give_up("setgroups");
	if (setresgid(identity->gid, identity->gid, identity->gid) < 0)
		give_up("setresgid");
	if (setresuid(identity->uid, identity->uid, identity->uid) < 0)
		give_up("setresuid");
	/* The inheritable set always outlives the change of user, and the others can. */
	if (identity->uid != 0 && !capabilities_drop())
		give_up("capset");
}

void launch_become_command(struct launch *launch)
{
	const struct command *command = &launch->options->command;

	close(launch->tracer_end);

	bool loads_filter = wait_to_be_seized(launch->launcher_end);
	if (launch->sigchld_was_ignored)
		signal(SIGCHLD, SIG_IGN);
	/* First, because root can load it without no_new_privs. */
	if (loads_filter)
		seccomp_enter(&launch->filter);
	if (command->identity)
		assume(command->identity);
	execve(command->path, command->argv, command->environment);
	give_up("exec");
}

static bool seize_launcher(const struct launch *launch, struct tasks *tasks)
{
	struct greeting greeting = {getpid(), launch->options->filter == FILTER_AT_LAUNCH &&
						      launch->filter.length};
	int socket = launch->tracer_end;
	pid_t pid = launch->pid;

	if (!greet(socket, &greeting) || !be_greeted(socket, &greeting)) {
		say("the command ended before it could be traced");
		return false;
	}
	if (ptrace(PTRACE_SEIZE, pid, NULL, (long)tasks_ptrace_options(tasks->options, false)) <
	    0) {
		attach_explain_failure(pid, errno);
		return false;
	}

	/* With -D, strace reports the command as it does a process named by -p. */
	struct task *task = tasks_add(tasks, pid, ROLE_LAUNCHER,
				      launch->options->daemon ? ORIGIN_NAMED : ORIGIN_LAUNCHED);
	tasks->command_pid = pid;
	task_interrupt(task);
	task_announce(tasks, task, 1);
	greet(socket, &greeting);
	return true;
}

void launch_start_untraced(const struct launch *launch)
{
	greet(launch->tracer_end, &(struct greeting){0});
}

bool launch_seize(struct launch *launch, struct tasks *tasks)
{
	close(launch->launcher_end);
	launch->launcher_end = -1;

	bool seized = seize_launcher(launch, tasks);
	launch_release(launch);
	return seized;
}
