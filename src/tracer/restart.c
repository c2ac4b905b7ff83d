#include "tracer/restart.h"

#include "abi/names.h"
#include "base/clock.h"
#include "proc/memory.h"
#include "tracer/arch/arch.h"

#include <errno.h>
#include <signal.h>

enum timeout_form {
	TIMEOUT_UNKNOWN,
	TIMEOUT_MILLISECONDS,
	TIMEOUT_TIMESPEC,
	TIMEOUT_TIMESPEC64,
};

/* A call that has done nothing when it fails with EINTR. close, for one, is not such a call. */
struct restartable {
	const char *name;
	enum timeout_form timeout_form;
	unsigned timeout_index;
	int result_on_timeout;
};

static const struct restartable restartables[] = {
	{"epoll_wait", TIMEOUT_MILLISECONDS, 3, 0},
	{"epoll_pwait", TIMEOUT_MILLISECONDS, 3, 0},
	{"epoll_pwait2", TIMEOUT_TIMESPEC64, 3, 0},
	{"io_getevents", TIMEOUT_TIMESPEC, 4, 0},
	{"rt_sigtimedwait", TIMEOUT_TIMESPEC, 2, -EAGAIN},
	{"rt_sigtimedwait_time64", TIMEOUT_TIMESPEC64, 2, -EAGAIN},
	{"semtimedop", TIMEOUT_TIMESPEC, 3, -EAGAIN},
	{"semtimedop_time64", TIMEOUT_TIMESPEC64, 3, -EAGAIN},
	{.name = "semop"},
	{.name = "ipc"},
	{.name = "io_uring_enter"},
	/* On a socket that has a time-out. */
	{.name = "accept"},
	{.name = "accept4"},
	{.name = "connect"},
	{.name = "socketcall"},
	{.name = "read"},
	{.name = "readv"},
	{.name = "preadv2"},
	{.name = "recvfrom"},
	{.name = "recvmsg"},
	{.name = "recvmmsg"},
	{.name = "recvmmsg_time64"},
	{.name = "write"},
	{.name = "writev"},
	{.name = "pwritev2"},
	{.name = "sendto"},
	{.name = "sendmsg"},
	{.name = "sendmmsg"},
	{.name = "sendfile"},
	{.name = "sendfile64"},
	{.name = "splice"},
};

static const struct restartable *find_restartable(const struct syscall *syscall)
{
	for (size_t i = 0; syscall && i < ARRAY_LENGTH(restartables); i++) {
		if (strcmp(restartables[i].name, syscall->name) == 0)
			return &restartables[i];
	}
	return NULL;
}

bool restart_must_see_exit(const struct task *task)
{
	return task->state == TASK_IN_CALL &&
	       find_restartable(syscall_by_number(task->call.abi, task->call.number));
}

/* Notes which call the task was in, and returns its entry if it is about to fail with EINTR. */
static const struct restartable *find_interrupted(struct task *task, struct registers *registers)
{
	if (arch_get_registers(task->tid, registers) < 0)
		return NULL;

	enum abi abi = arch_code_abi(registers);
	const struct syscall *syscall = syscall_by_number(abi, arch_call_number(registers));
	if (!syscall)
		return NULL;
	task_note_syscall(task, syscall);
	if (task->interruption_stands || arch_call_result(registers, abi) != -EINTR)
		return NULL;
	return find_restartable(syscall);
}

/* UINT64_MAX if there is none, or if it cannot be known. */
static uint64_t timeout_ns(pid_t tid, const struct registers *registers,
			   const struct restartable *call)
{
	enum abi abi = arch_code_abi(registers);
	uint64_t argument = arch_call_argument(registers, abi, call->timeout_index);

	if (call->timeout_form == TIMEOUT_MILLISECONDS)
		return (int32_t)argument < 0 ? UINT64_MAX : (uint32_t)argument * NS_PER_MS;

	size_t width = call->timeout_form == TIMEOUT_TIMESPEC ? abi_word_size(abi) : 8;
	uint64_t seconds = 0;
	uint32_t nanoseconds;
	if (call->timeout_form == TIMEOUT_UNKNOWN ||
	    remote_read(tid, argument, &seconds, width) != width || seconds > UINT32_MAX ||
	    remote_read(tid, argument + width, &nanoseconds, 4) != 4)
		return UINT64_MAX;
	return seconds * NS_PER_SECOND + nanoseconds;
}

void restart_after_interrupt(struct task *task)
{
	struct registers registers;

	if (find_interrupted(task, &registers))
		arch_change_result(task->tid, -ERRNO_RESTARTNOHAND);
}

static bool stops_process(int signal)
{
	return signal == SIGSTOP || signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

void restart_before_release(pid_t tid, int signal)
{
	if (!stops_process(signal))
		restart_after_interrupt(&(struct task){.tid = tid});
}

void restart_after_signal(struct task *task, const struct stop *stop)
{
	struct registers registers;
	const struct restartable *call = find_interrupted(task, &registers);

	if (!call || stops_process(stop->signal.number))
		return;

	/* A time-out restarts in full, so a steady stream of signals would put it off for ever. */
	if (!task->restarted_since_ns) {
		task->restarted_since_ns = stop->monotonic_ns;
		task->call.number = arch_call_number(&registers);
		task->call.stack_pointer = stop->stack_pointer;
	}
	if (stop->monotonic_ns - task->restarted_since_ns <
	    timeout_ns(task->tid, &registers, call)) {
		arch_change_result(task->tid, -ERRNO_RESTARTNOHAND);
	} else {
		arch_change_result(task->tid, call->result_on_timeout);
		task->restarted_since_ns = 0;
	}
}

void restart_note_exit(struct task *task)
{
	if (task->call.error != EINTR)
		task->restarted_since_ns = 0;
	else if (task->call_shown)
		task->interruption_stands = true;
}

void restart_note_group_stop(struct task *task)
{
	struct registers registers;

	if (find_interrupted(task, &registers))
		task->interruption_stands = true;
}

void restart_note_entry(struct task *task, const struct stop *stop)
{
	task->interruption_stands = false;
	if (stop->entry.number != task->call.number ||
	    stop->stack_pointer != task->call.stack_pointer)
		task->restarted_since_ns = 0;
}
