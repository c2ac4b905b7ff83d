/* ptrace and process_vm calls on a process that cannot exist, to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#include <elf.h>
#include <linux/audit.h>
#include <linux/ptrace.h>
#include <sys/uio.h>

#define SET_SYSCALL_INFO 0x4212

static void *pattern;

static void try_each_request(void)
{
	for (IN_RANGE(step, 0, 54)) {
		unsigned long request = step < 35 ? step : step - 35 + PTRACE_SETOPTIONS;

		raw(SYS_ptrace, request, NO_SUCH_PID, 1000, 9);
		raw(SYS_ptrace, request, NO_SUCH_PID, 1000, 0);
	}
	for (EACH_BIT(options, 24))
		raw(SYS_ptrace, PTRACE_SEIZE, NO_SUCH_PID, 0, options);
	for (IN_RANGE(family, 0, 10))
		for (IN_RANGE(set, 0, 20))
			raw(SYS_ptrace, PTRACE_GETREGSET, NO_SUCH_PID, family << 8 | set);
#ifdef __x86_64__
	for (long offset = 0; offset < 920; offset += offset == 232 ? 500 : 4)
		raw(SYS_ptrace, PTRACE_POKEUSR, NO_SUCH_PID, offset, 1);
#endif
}

static void transfer_data(void)
{
	void *peek = EDGE(struct ptrace_peeksiginfo_args, 1, PTRACE_PEEKSIGINFO_SHARED, 2);
	void *zeros = edge_alloc(256);

	raw(SYS_ptrace, PTRACE_PEEKDATA, NO_SUCH_PID, 0x1000, pattern);
	raw(SYS_ptrace, PTRACE_GETEVENTMSG, NO_SUCH_PID, 0, pattern);
	raw(SYS_ptrace, PTRACE_GETSIGMASK, NO_SUCH_PID, 8, pattern);
	raw(SYS_ptrace, PTRACE_SETSIGMASK, NO_SUCH_PID, 16, pattern);
	raw(SYS_ptrace, PTRACE_PEEKSIGINFO, NO_SUCH_PID, peek, zeros);
	raw(SYS_ptrace, PTRACE_SECCOMP_GET_FILTER, NO_SUCH_PID, 0, zeros + 248);
	raw(SYS_ptrace, PTRACE_SECCOMP_GET_METADATA, NO_SUCH_PID, 7, pattern);
	raw(SYS_ptrace, PTRACE_SECCOMP_GET_METADATA, NO_SUCH_PID, 16, pattern);

	struct iovec pieces[] = {{edge_string("abcdefgh"), 8}, {pattern, 40}};
	void *vector = edge_copy(pieces, sizeof(pieces));

	for (IN_RANGE(count, 0, 3)) {
		raw(SYS_process_vm_readv, NO_SUCH_PID, vector, count, vector, count, 0);
		raw(SYS_process_vm_writev, NO_SUCH_PID, vector, count, vector, count, 1);
	}
}

static void describe_stops(void)
{
	static const long sizes[] = {0, 1, 8, 23, 24, 32, 33, 40, 79, 80, 84, 200};
	struct ptrace_syscall_info *info = edge_alloc(88);

	*info = (struct ptrace_syscall_info){.arch = AUDIT_ARCH_X86_64,
					     .instruction_pointer = 0x1000,
					     .seccomp = {1, {1, 2, 3, 4, 5, 6}, 7}};
	for (info->op = 0; info->op < 5; info->op++) {
		for (size_t i = 0; i < COUNT_OF(sizes); i++)
			raw(SYS_ptrace, SET_SYSCALL_INFO, NO_SUCH_PID, sizes[i], info);
		raw(SYS_ptrace, PTRACE_GET_SYSCALL_INFO, NO_SUCH_PID, 88, info);
	}
	info->op = PTRACE_SYSCALL_INFO_EXIT;
	info->exit.rval = -ENOENT;
	raw(SYS_ptrace, SET_SYSCALL_INFO, NO_SUCH_PID, 88, info);
}

static void transfer_registers(void)
{
	static const size_t lengths[] = {0, 2, 8, 32, 40, 68, 108, 168, 216, 424, 512, 520};
	struct iovec *buffer = EDGE(struct iovec, pattern);

	for (long request = 12; request < 16; request++)
		raw(SYS_ptrace, request, NO_SUCH_PID, 0, pattern);
	raw(SYS_ptrace, PTRACE_GETSIGINFO, NO_SUCH_PID, 0, pattern);
	raw(SYS_ptrace, PTRACE_SETSIGINFO, NO_SUCH_PID, 0, pattern);
	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		buffer->iov_len = lengths[i];
		raw(SYS_ptrace, PTRACE_GETREGSET, NO_SUCH_PID, NT_PRSTATUS, buffer);
		raw(SYS_ptrace, PTRACE_SETREGSET, NO_SUCH_PID, NT_FPREGSET, buffer);
	}
	raw(SYS_ptrace, PTRACE_SETREGSET, NO_SUCH_PID, NT_X86_XSTATE, buffer);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	pattern = fill_pattern(edge_alloc(600), 600);
	probe_begin();
	if (!strcmp(argv[1], "registers")) {
		transfer_registers();
	} else {
		try_each_request();
		transfer_data();
		describe_stops();
	}
	probe_end();
	return 0;
}
