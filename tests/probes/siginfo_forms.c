/* A siginfo for each signal and code, sent to a process that cannot exist. */
#include "value_loops.h"

#include <linux/audit.h>
#include <signal.h>

static siginfo_t *info;

static void send_info(void)
{
	raw(SYS_rt_sigqueueinfo, NO_SUCH_PID, 0, info);
}

static void send_form(int signal, int code)
{
	fill_pattern(info, sizeof *info);
	info->si_signo = signal;
	info->si_code = code;
	send_info();
	*info = (siginfo_t){.si_signo = signal, .si_code = code};
	send_info();
}

static void send_refused_call(unsigned architecture, int number)
{
	*info = (siginfo_t){.si_signo = SIGSYS, .si_code = 1, .si_errno = EPERM};
	info->si_arch = architecture;
	info->si_syscall = number;
	send_info();
}

static void refused_calls(void)
{
	static const int numbers[] = {-1, 0, 1, 102, 400, 1000, 0x40000001};

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		send_refused_call(AUDIT_ARCH_X86_64, numbers[i]);
		send_refused_call(AUDIT_ARCH_I386, numbers[i]);
		send_refused_call(AUDIT_ARCH_AARCH64, numbers[i]);
	}
}

static void partly_filled(void)
{
	static const int codes[] = {SI_QUEUE, SI_KERNEL, SI_SIGIO};

	for (size_t i = 0; i < COUNT_OF(codes); i++) {
		for (IN_RANGE(word, 3, 8)) {
			*info = (siginfo_t){.si_signo = SIGUSR1, .si_code = codes[i]};
			((int *)info)[word] = 77;
			send_info();
		}
	}
	for (IN_RANGE(code, CLD_EXITED, CLD_KILLED)) {
		*info = (siginfo_t){.si_signo = SIGCHLD, .si_code = code};
		info->si_status = SIGKILL;
		info->si_utime = 123;
		send_info();
	}
}

int main(void)
{
	static const int signals[] = {0,       SIGILL,  SIGTRAP, SIGBUS,  SIGFPE, SIGUSR1,
				      SIGSEGV, SIGCHLD, SIGPOLL, SIGPROF, SIGSYS, 65};

	info = edge_alloc(sizeof *info);
	probe_begin();
	for (size_t i = 0; i < COUNT_OF(signals); i++) {
		for (IN_RANGE(code, -1, 16))
			send_form(signals[i], code);
		send_form(signals[i], SI_KERNEL);
	}
	for (IN_RANGE(code, -8, -2)) {
		send_form(SIGALRM, code);
		send_form(SIGSEGV, code);
	}
	send_form(SIGALRM, SI_ASYNCNL);
	refused_calls();
	partly_filled();
	probe_end();
	return 0;
}
