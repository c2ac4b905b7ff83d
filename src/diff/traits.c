#include "diff/traits.h"

#include "abi/names.h"

#include <errno.h>

/* clang-format off */
static const struct call_traits known_traits[] = {
	{" futex futex_time64 futex_wait futex_waitv futex_wake futex_requeue sched_yield ",
	 ROLE_WAIT, CONTENDED, ADDRESSES_NONE},
	{" nanosleep clock_nanosleep clock_nanosleep_time64 ", ROLE_SLEEP, IRREGULAR, ADDRESSES_NONE},
	{" poll ppoll ppoll_time64 select _newselect pselect6 pselect6_time64 epoll_wait epoll_pwait"
	 " epoll_pwait2 io_getevents io_pgetevents ", ROLE_POLL, IRREGULAR, ADDRESSES_NONE},
	{" wait4 waitid waitpid pause rt_sigsuspend sigsuspend rt_sigtimedwait io_uring_enter"
	 " rt_sigtimedwait_time64 restart_syscall ", ROLE_WAIT, IRREGULAR, ADDRESSES_NONE},
	{" brk mmap mmap2 munmap mremap mprotect madvise getrandom rt_sigreturn sigreturn"
	 " clock_gettime clock_gettime64 gettimeofday time getrusage times ",
	 ROLE_NONE, IRREGULAR, ADDRESSES_NONE},
	{" rt_sigprocmask sigprocmask rt_sigaction sigaltstack tgkill tkill epoll_ctl timerfd_settime ",
	 ROLE_NONE, REGULAR_IF_ALONE, ADDRESSES_NONE},
	{" flock semop semtimedop msgrcv msgsnd mq_timedreceive mq_timedsend ",
	 ROLE_WAIT, REGULAR_IF_ALONE, ADDRESSES_NONE},
	{" read pread64 readv preadv preadv2 recv splice ", ROLE_READ, REGULAR, ADDRESSES_NONE},
	{" recvfrom recvmsg recvmmsg recvmmsg_time64 ", ROLE_READ, REGULAR, ADDRESSES_GIVEN},
	{" write pwrite64 writev pwritev pwritev2 send sendfile sendfile64 ",
	 ROLE_WRITE, REGULAR, ADDRESSES_NONE},
	{" sendto sendmsg sendmmsg ", ROLE_WRITE, REGULAR, ADDRESSES_NAMED},
	{" connect ", ROLE_WAIT, REGULAR, ADDRESSES_NAMED},
	{" bind ", ROLE_NONE, REGULAR, ADDRESSES_NAMED},
	{" accept accept4 ", ROLE_WAIT, REGULAR, ADDRESSES_GIVEN},
	{" getsockname ", ROLE_NONE, REGULAR, ADDRESSES_GIVEN},
	{" fork vfork clone clone3 ", ROLE_FORK, REGULAR, ADDRESSES_NONE},
	{" getpid gettid ", ROLE_GIVES_PID, REGULAR_IF_ALONE, ADDRESSES_NONE},
	{" getppid getpgrp ", ROLE_GIVES_PID, REGULAR, ADDRESSES_NONE},
	{" open openat ", ROLE_OPEN, REGULAR, ADDRESSES_NONE},
	{" mkdir mkdirat mknod mknodat ", ROLE_MAKE_NODE, REGULAR, ADDRESSES_NONE},
	{" execve execveat ", ROLE_EXEC, REGULAR, ADDRESSES_NONE},
};
/* clang-format on */

const struct call_traits *traits_of(const char *name)
{
	static const struct call_traits ordinary = {"", ROLE_NONE, REGULAR, ADDRESSES_NONE};
	AUTO_BUFFER struct buffer word = {0};

	buffer_printf(&word, " %s ", name);
	for (size_t i = 0; i < ARRAY_LENGTH(known_traits); i++) {
		if (strstr(known_traits[i].names, buffer_string(&word)))
			return &known_traits[i];
	}
	return &ordinary;
}

static bool is_transient(const struct call *call, const struct call_traits *traits, bool may_block)
{
	/* Its result is whatever the interrupted code had in that register. */
	if (call_is(call, "rt_sigreturn") || call_is(call, "sigreturn"))
		return true;
	if (call->tampered & TAMPERED_RESULT)
		return false;
	switch (call->error) {
	case EAGAIN:
		return may_block && traits->role != ROLE_FORK && !call_is(call, "flock");
	case ETIMEDOUT:
		return traits->regularity == CONTENDED;
	case ESRCH:
		return call_is(call, "kill") || call_is(call, "tgkill");
	case ENOTCONN:
		return call_is(call, "shutdown");
	case EINTR:
	case EINPROGRESS:
	case ECHILD:
		return true;
	default:
		return errno_means_restart(call->error);
	}
}

struct call_timing timing_of(const struct call *call, const struct call_traits *traits,
			     bool is_on_plain_file)
{
	enum call_role role = traits->role;
	bool is_stream = (role == ROLE_READ || role == ROLE_WRITE) && !is_on_plain_file;
	struct call_timing timing = {
		.regularity = traits->regularity,
		.waits = is_stream || role == ROLE_WAIT || role == ROLE_POLL || role == ROLE_FORK,
	};

	/* A reader gets whatever has arrived. */
	if (is_stream)
		timing.regularity = role == ROLE_READ ? IRREGULAR : REGULAR_IF_ALONE;
	if (call->state != CALL_RETURNED) {
		timing.waits = true;
		return timing;
	}
	timing.sleeps = role == ROLE_SLEEP || (role == ROLE_POLL && call->result == 0) ||
			(traits->regularity == CONTENDED && call->error == ETIMEDOUT);
	if (!call->error || !is_transient(call, traits, timing.waits))
		timing.error = call->error;
	else if (timing.regularity < IRREGULAR)
		timing.regularity = IRREGULAR;
	timing.waits &= !timing.sleeps;
	return timing;
}
