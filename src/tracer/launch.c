#include "tracer/launch.h"

#include "base/capabilities.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "tracer/attach.h"
#include "tracer/marker_calls.h"
#include "tracer/seccomp.h"

#include <errno.h>
#include <grp.h>
#include <linux/securebits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <unistd.h>

void launch_prepare(struct launch *launch, const struct tracer_options *options)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		die_error(errno, "socketpair");
	*launch = (struct launch){
		.command = &options->command,
		.launcher_end = ends[0],
		.tracer_end = ends[1],
		/* With SIGCHLD ignored, a child's status would be lost. */
		.sigchld_was_ignored = signal(SIGCHLD, SIG_DFL) == SIG_IGN,
	};
	if (options->use_filter) {
		struct syscall_set stopping = marker_calls_with_selected(options);

		seccomp_build(&stopping, SECCOMP_TO_TRACER, &launch->filter);
	}
}

void launch_release(struct launch *launch)
{
	close_variable(&launch->launcher_end);
	close_variable(&launch->tracer_end);
	buffer_release(&launch->filter);
}

static bool send_own_pid(int socket)
{
	pid_t pid = getpid();

	return send(socket, &pid, sizeof pid, MSG_NOSIGNAL) == sizeof pid;
}

static bool receive_pid(int socket, pid_t *pid)
{
	return read_all(socket, pid, sizeof *pid) == sizeof *pid;
}

static _Noreturn void give_up(const char *step)
{
	say_error(errno, "%s", step);
	_exit(EXIT_FAILURE);
}

static void wait_to_be_seized(int socket)
{
	pid_t tracer;

	if (!receive_pid(socket, &tracer))
		_exit(EXIT_FAILURE);
	/* Under Yama, only an ancestor may attach without this. */
	prctl(PR_SET_PTRACER, tracer);
	if (!send_own_pid(socket) || !receive_pid(socket, &tracer))
		_exit(EXIT_FAILURE);
	prctl(PR_SET_PTRACER, 0);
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
	const struct command *command = launch->command;

	close(launch->tracer_end);
	wait_to_be_seized(launch->launcher_end);
	if (launch->sigchld_was_ignored)
		signal(SIGCHLD, SIG_IGN);
	/* First, because root can load it without no_new_privs. */
	if (launch->filter.length)
		seccomp_enter(&launch->filter);
	if (command->identity)
		assume(command->identity);
	execve(command->path, command->argv, command->environment);
	give_up("exec");
}

static bool seize_launcher(int socket, struct tasks *tasks)
{
	pid_t pid;

	if (!send_own_pid(socket) || !receive_pid(socket, &pid)) {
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
				      tasks->options->daemon ? ORIGIN_NAMED : ORIGIN_LAUNCHED);
	tasks->command_pid = pid;
	task_interrupt(task);
	task_announce(tasks, task, 1);
	send_own_pid(socket);
	return true;
}

bool launch_seize(struct launch *launch, struct tasks *tasks)
{
	close(launch->launcher_end);
	launch->launcher_end = -1;

	bool seized = seize_launcher(launch->tracer_end, tasks);
	launch_release(launch);
	return seized;
}
