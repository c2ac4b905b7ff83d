#include "tracer/blocked_call.h"

#include "base/clock.h"
#include "proc/descriptors.h"
#include "proc/memory.h"
#include "tracer/call_reading.h"

#include <errno.h>
#include <limits.h>
#include <linux/io_uring.h>
#include <sys/time.h>

enum wait_form {
	WAIT_KEEPS_DEADLINE, /* It has no time-out, or the kernel remembers when that ends. */
	WAIT_COUNTS_DOWN,    /* The kernel stores what is left, so the time of a stop is added. */
	/* A stop makes the rest fail. */
	WAIT_UNTIMED,
	WAIT_MILLISECONDS,
	WAIT_TIMESPEC,
	WAIT_TIMESPEC64,
	WAIT_URING,
	WAIT_TO_RECEIVE, /* On a socket, with its SO_RCVTIMEO. */
	WAIT_TO_SEND,
};

struct blocking_call {
	const char *name;
	enum wait_form form;
	unsigned index; /* Of the time-out, or of the socket. */
	int result_on_timeout;
};

static const struct blocking_call blocking_calls[] = {
	{"futex", WAIT_KEEPS_DEADLINE, 0, 0},
	{"futex_time64", WAIT_KEEPS_DEADLINE, 0, 0},
	{"futex_wait", WAIT_KEEPS_DEADLINE, 0, 0},
	{"futex_waitv", WAIT_KEEPS_DEADLINE, 0, 0},
	{"nanosleep", WAIT_KEEPS_DEADLINE, 0, 0},
	{"clock_nanosleep", WAIT_KEEPS_DEADLINE, 0, 0},
	{"clock_nanosleep_time64", WAIT_KEEPS_DEADLINE, 0, 0},
	{"restart_syscall", WAIT_KEEPS_DEADLINE, 0, 0},
	{"poll", WAIT_KEEPS_DEADLINE, 0, 0},
	{"wait4", WAIT_KEEPS_DEADLINE, 0, 0},
	{"waitid", WAIT_KEEPS_DEADLINE, 0, 0},
	{"waitpid", WAIT_KEEPS_DEADLINE, 0, 0},
	{"pause", WAIT_KEEPS_DEADLINE, 0, 0},
	{"rt_sigsuspend", WAIT_KEEPS_DEADLINE, 0, 0},
	{"msgrcv", WAIT_KEEPS_DEADLINE, 0, 0},
	{"mq_timedreceive", WAIT_KEEPS_DEADLINE, 0, 0},
	{"select", WAIT_COUNTS_DOWN, 4, 0},
	{"_newselect", WAIT_COUNTS_DOWN, 4, 0},
	{"pselect6", WAIT_COUNTS_DOWN, 4, 0},
	{"ppoll", WAIT_COUNTS_DOWN, 2, 0},
	{"semop", WAIT_UNTIMED, 0, 0},
	{"epoll_wait", WAIT_MILLISECONDS, 3, 0},
	{"epoll_pwait", WAIT_MILLISECONDS, 3, 0},
	{"epoll_pwait2", WAIT_TIMESPEC64, 3, 0},
	{"io_getevents", WAIT_TIMESPEC, 4, 0},
	{"rt_sigtimedwait", WAIT_TIMESPEC, 2, -EAGAIN},
	{"rt_sigtimedwait_time64", WAIT_TIMESPEC64, 2, -EAGAIN},
	{"semtimedop", WAIT_TIMESPEC, 3, -EAGAIN},
	{"semtimedop_time64", WAIT_TIMESPEC64, 3, -EAGAIN},
	{"io_uring_enter", WAIT_URING, 4, -ETIME},
	{"accept", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"accept4", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"read", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"readv", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"preadv2", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"recv", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"recvfrom", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"recvmsg", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"recvmmsg", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"recvmmsg_time64", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"splice", WAIT_TO_RECEIVE, 0, -EAGAIN},
	{"connect", WAIT_TO_SEND, 0, -EINPROGRESS},
	{"write", WAIT_TO_SEND, 0, -EAGAIN},
	{"writev", WAIT_TO_SEND, 0, -EAGAIN},
	{"pwritev2", WAIT_TO_SEND, 0, -EAGAIN},
	{"send", WAIT_TO_SEND, 0, -EAGAIN},
	{"sendto", WAIT_TO_SEND, 0, -EAGAIN},
	{"sendmsg", WAIT_TO_SEND, 0, -EAGAIN},
	{"sendmmsg", WAIT_TO_SEND, 0, -EAGAIN},
	{"sendfile", WAIT_TO_SEND, 0, -EAGAIN},
	{"sendfile64", WAIT_TO_SEND, 0, -EAGAIN},
};

static const struct blocking_call *look_up(const struct call *call)
{
	for (size_t i = 0; i < ARRAY_LENGTH(blocking_calls); i++) {
		if (call_is(call, blocking_calls[i].name))
			return &blocking_calls[i];
	}
	return NULL;
}

bool call_fails_when_stopped(const struct call *call)
{
	const struct blocking_call *entry = look_up(call);

	return entry && entry->form >= WAIT_UNTIMED;
}

bool call_can_be_repeated(const struct call *call)
{
	/* A FUSE server may answer any request with EINTR, and has then not carried it out. */
	bool uses_file = call->syscall && call->syscall->classes & (CLASS_FILE | CLASS_DESC);

	return call_fails_when_stopped(call) || (uses_file && !call_is(call, "close"));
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

static bool read_socket_timeout(pid_t tid, int fd, enum wait_form form, uint64_t *ns)
{
	struct timeval value;

	if (!proc_socket_option(tid, fd, form == WAIT_TO_SEND ? SO_SNDTIMEO : SO_RCVTIMEO, &value,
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
	const struct blocking_call *entry = look_up(call);

	if (!entry)
		return false;

	uint64_t argument = call->args[entry->index];
	timeout->result = entry->result_on_timeout;
	switch (entry->form) {
	case WAIT_MILLISECONDS:
		timeout->ns = (uint32_t)argument * NS_PER_MS;
		return (int32_t)argument >= 0;
	case WAIT_TIMESPEC:
		return read_timespec(tid, argument, abi_word_size(call->abi), &timeout->ns);
	case WAIT_TIMESPEC64:
		return read_timespec(tid, argument, sizeof(uint64_t), &timeout->ns);
	case WAIT_URING:
		return read_uring_timeout(tid, call, &timeout->ns);
	case WAIT_TO_RECEIVE:
	case WAIT_TO_SEND:
		if (call_is(call, "connect") &&
		    socket_number(tid, (int)argument, SO_DOMAIN) == AF_UNIX)
			timeout->result = -EAGAIN;
		return read_socket_timeout(tid, (int)argument, entry->form, &timeout->ns) &&
		       timeout->ns;
	default:
		return false;
	}
}

/* Sleepers */

static bool may_have_received_part(pid_t tid, const struct call *call)
{
	uint64_t flags = call_is(call, "recvmsg") ? call->args[2] : call->args[3];

	if (strncmp(call->syscall->name, "recvmmsg", strlen("recvmmsg")) == 0 ||
	    (strncmp(call->syscall->name, "recv", strlen("recv")) == 0 && flags & MSG_WAITALL))
		return true;
	return socket_number(tid, (int)call->args[0], SO_RCVLOWAT) != 1;
}

static bool transfer_survives_stop(pid_t tid, const struct call *call, enum wait_form form)
{
	int fd = (int)call->args[0];
	struct statx file;
	uint64_t timeout_ns;

	if (!proc_fd_status(tid, fd, &file) || call_is(call, "splice"))
		return false;
	if (form == WAIT_TO_SEND)
		return call_is(call, "write") && S_ISFIFO(file.stx_mode) &&
		       call->args[2] <= PIPE_BUF;
	if (S_ISSOCK(file.stx_mode))
		return read_socket_timeout(tid, fd, form, &timeout_ns) && !timeout_ns &&
		       !may_have_received_part(tid, call);
	/* eventfd and its kin have no type. A terminal may have a timer, and a file a server. */
	return S_ISFIFO(file.stx_mode) || !(file.stx_mode & S_IFMT);
}

bool thread_survives_stop(pid_t tid, const struct glimpse *glimpse)
{
	struct call call;

	/* It is running, or stopped already. */
	if (!glimpse->asleep || (glimpse->state != 'S' && glimpse->state != 'D'))
		return true;

	const struct blocking_call *entry =
		glimpse->state == 'S' && call_of_sleeper(tid, glimpse, &call) ? look_up(&call)
									      : NULL;
	if (!entry)
		return false;
	switch (entry->form) {
	case WAIT_KEEPS_DEADLINE:
	case WAIT_UNTIMED:
		return true;
	case WAIT_MILLISECONDS:
		return (int32_t)call.args[entry->index] < 0;
	case WAIT_URING: /* One that has submitted work would return its count at once. */
		return !(uint32_t)call.args[1] && !(call.args[3] & IORING_ENTER_EXT_ARG);
	case WAIT_TO_RECEIVE:
	case WAIT_TO_SEND:
		return transfer_survives_stop(tid, &call, entry->form);
	default:
		return !call.args[entry->index];
	}
}
