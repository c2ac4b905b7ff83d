#include "tracer/seccomp/handover.h"

#include "base/files.h"
#include "proc/own_descriptors.h"
#include "proc/threads.h"
#include "tracer/remote_call.h"
#include "tracer/seccomp/program.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

bool handover_is_possible_at(const struct task *task, const struct stop *stop)
{
	if (task->hold != HOLD_NONE || task->resumption.must_stay || task->transfer)
		return false;
	return stop_is_entry(stop) || stop->kind == STOP_CALL_EXIT ||
	       stop->kind == STOP_INTERRUPT || stop->kind == STOP_GROUP;
}

static _Noreturn void answer_until_unused(int listener)
{
	struct pollfd waiting = {.fd = listener, .events = POLLIN};

	descriptors_close_all_but(listener);
	while (poll(&waiting, 1, -1) < 0 || waiting.revents == POLLIN) {
		struct seccomp_notif request = {0};

		if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &request) == 0)
			ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
			      &(struct seccomp_notif_resp){
				      .id = request.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
	}
	_exit(0);
}

/* A grandchild, so that the tracer's last wait does not last as long as it does. */
static void start_responder(int listener)
{
	pid_t child = fork();

	if (child == 0) {
		if (fork() == 0)
			answer_until_unused(listener);
		_exit(0);
	}
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
}

/* Returns a pidfd through which the task's descriptors can be copied, or -1. */
static int open_descriptor_table(pid_t tid)
{
	int pidfd = (int)syscall(SYS_pidfd_open, proc_process_of(tid), 0);

	/* Found out now, because a filter whose listener we could not get would fail its calls. */
	if (pidfd >= 0 && syscall(SYS_pidfd_getfd, pidfd, -1, 0) < 0 && errno != EBADF) {
		close(pidfd);
		return -1;
	}
	return pidfd;
}

static bool redirect_to_responder(struct remote_caller *caller, const struct buffer *program,
				  int pidfd)
{
	int64_t remote_listener =
		seccomp_enter_remotely(caller, program, SECCOMP_FILTER_FLAG_NEW_LISTENER);

	if (remote_listener < 0)
		return false;

	AUTO_CLOSE int listener = (int)syscall(SYS_pidfd_getfd, pidfd, (int)remote_listener, 0);
	if (listener >= 0)
		start_responder(listener);
	/* close may be one of the calls that now need the responder. */
	remote_call(caller, "close", CALL_ARGS((uint64_t)remote_listener));
	return listener >= 0;
}

int handover_try(struct tasks *tasks, const struct syscall_set *stopping, struct task *task,
		 const struct stop *stop)
{
	AUTO_BUFFER struct buffer program = {0};
	AUTO_CLOSE int pidfd = open_descriptor_table(task->tid);
	struct remote_caller caller = {0};
	bool redirected = false;

	if (pidfd >= 0 && seccomp_build(stopping, SECCOMP_TO_LISTENER, &program) &&
	    remote_call_begin(&caller, stop)) {
		redirected = redirect_to_responder(&caller, &program, pidfd);
		remote_call_end(&caller);
		task_set_state(tasks, task, TASK_BETWEEN_CALLS);
		/* Makes the kernel look at an interrupted call again, as a detach does. */
		if (!redirected)
			task_interrupt(task);
	}
	return caller.dying ? -ESRCH : redirected ? 0 : -EPERM;
}
