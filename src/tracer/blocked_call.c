#include "tracer/blocked_call.h"

#include "base/clock.h"
#include "proc/descriptors.h"
#include "proc/memory.h"
#include "tracer/call_reading.h"

#include <errno.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <sys/time.h>

bool call_can_be_repeated(const struct call *call)
{
	/* A FUSE server may answer any request with EINTR, and has then not carried it out. */
	bool uses_file = call->syscall && call->syscall->classes & (CLASS_FILE | CLASS_DESC);

	return call_has(call, CALL_EINTR) || (uses_file && !call_has(call, CALL_CLOSES));
}

/* Time-outs */

static bool read_timespec(pid_t tid, remote_ptr address, size_t width, uint64_t *ns)
{
	uint64_t seconds = 0;
	uint32_t nanoseconds;

	if (remote_read(tid, address, &seconds, width) != width || seconds > UINT32_MAX ||
	    remote_read(tid, address + width, &nanoseconds, 4) != 4)
		return false;
	*ns = seconds * NS_PER_SECOND + nanoseconds;
	return true;
}

static bool read_uring_timeout(pid_t tid, const struct call *call, uint64_t *ns)
{
	/* Later flags make it absolute, or put it where we cannot follow. */
	const uint32_t known = 2 * IORING_ENTER_REGISTERED_RING - 1;
	uint32_t flags = (uint32_t)call->args[3];
	struct io_uring_getevents_arg extra;

	return flags & IORING_ENTER_EXT_ARG && !(flags & ~known) &&
	       remote_read(tid, call->args[4], &extra, sizeof extra) == sizeof extra &&
	       read_timespec(tid, extra.ts, sizeof(uint64_t), ns);
}

/* A call that waits on a socket has it as its first argument. */
static bool waits_to_send(const struct call *call)
{
	return call_has(call, CALL_CONNECTS) || syscall_register_of(call->syscall, ARG_TO) == 0;
}

static bool may_wait_on_socket(const struct call *call)
{
	return waits_to_send(call) || call_has(call, CALL_ACCEPTS) || call_takes(call, ARG_FROM);
}

static bool read_socket_timeout(pid_t tid, const struct call *call, uint64_t *ns)
{
	struct timeval value;

	if (!proc_socket_option(tid, (int)call->args[0],
				waits_to_send(call) ? SO_SNDTIMEO : SO_RCVTIMEO, &value,
				sizeof value) ||
	    value.tv_sec > UINT32_MAX)
		return false;
	*ns = (uint64_t)value.tv_sec * NS_PER_SECOND + (uint64_t)value.tv_usec * NS_PER_US;
	return true;
}

static int socket_number(pid_t tid, int fd, int option)
{
	int value;

	return proc_socket_option(tid, fd, option, &value, sizeof value) ? value : -1;
}

bool call_timeout(pid_t tid, const struct call *call, struct timeout *timeout)
{
	uint64_t argument = call_argument(call, ARG_TIMEOUT);

	if (!call_has(call, CALL_EINTR))
		return false;
	if (call_is(call, "io_uring_enter")) {
		timeout->result = -ETIME;
		return read_uring_timeout(tid, call, &timeout->ns);
	}
	if (may_wait_on_socket(call)) {
		bool goes_on = call_has(call, CALL_CONNECTS) &&
			       socket_number(tid, (int)call->args[0], SO_DOMAIN) != AF_UNIX;

		timeout->result = goes_on ? -EINPROGRESS : -EAGAIN;
		return read_socket_timeout(tid, call, &timeout->ns) && timeout->ns;
	}
	*timeout = (struct timeout){(uint32_t)argument * NS_PER_MS,
				    call_has(call, CALL_EAGAIN_ON_TIMEOUT) ? -EAGAIN : 0};
	return call_has_timeout_argument(call) &&
	       (!call->syscall->timeout_size ||
		read_timespec(tid, argument, call->syscall->timeout_size / 2, &timeout->ns));
}

/* Sleepers */

static bool may_have_received_part(pid_t tid, const struct call *call)
{
	return call_has(call, CALL_MESSAGES) || call_argument(call, ARG_MSG_FLAGS) & MSG_WAITALL ||
	       socket_number(tid, (int)call->args[0], SO_RCVLOWAT) != 1;
}

static bool transfer_survives_stop(pid_t tid, const struct call *call)
{
	int fd = (int)call->args[0];
	struct statx file;
	uint64_t timeout_ns;

	if (!proc_fd_status(tid, fd, &file) ||
	    (call_takes(call, ARG_FROM) && call_takes(call, ARG_TO)))
		return false;
	if (waits_to_send(call))
		return call_has(call, CALL_BUFFER) && S_ISFIFO(file.stx_mode) &&
		       call->args[2] <= PIPE_BUF;
	if (S_ISSOCK(file.stx_mode))
		return read_socket_timeout(tid, call, &timeout_ns) && !timeout_ns &&
		       !may_have_received_part(tid, call);
	/* eventfd and its kin have no type. A terminal may have a timer, and a file a server. */
	return S_ISFIFO(file.stx_mode) || !(file.stx_mode & S_IFMT);
}

bool thread_survives_stop(pid_t tid, const struct proc_syscall *in_proc)
{
	struct call call;

	/* It is running, or stopped already. */
	if (!in_proc->asleep || (in_proc->state != 'S' && in_proc->state != 'D'))
		return true;
	if (in_proc->state != 'S' || !call_of_sleeper(tid, in_proc, &call))
		return false;
	if (call_has(&call, CALL_RESTARTS))
		return true;
	if (!call_has(&call, CALL_EINTR) && !call_has(&call, CALL_COUNTS_DOWN))
		return false;
	/* One that has submitted work would return its count at once. */
	if (call_is(&call, "io_uring_enter"))
		return !(uint32_t)call.args[1] && !(call.args[3] & IORING_ENTER_EXT_ARG);
	return may_wait_on_socket(&call) ? transfer_survives_stop(tid, &call)
					 : !call_has_timeout_argument(&call);
}
