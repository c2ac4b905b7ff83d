#include "tracer/seccomp/program.h"

#include "arch/registers.h"
#include "base/files.h"

#include "proc/memory.h"
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The level at which libseccomp accepts SCMP_ACT_NOTIFY. Setting it spares its probing calls. */
#define LIBSECCOMP_API_LEVEL 5

static bool add_rule(scmp_filter_ctx filter, uint32_t stop, int number, bool selected)
{
	if (selected || number == SYS_seccomp || number == SYS_ptrace || number == SYS_clone3)
		return seccomp_rule_add(filter, stop, number, 0) == 0;
	if (number == SYS_prctl)
		return seccomp_rule_add(filter, stop, number, 1,
					SCMP_A0(SCMP_CMP_MASKED_EQ, UINT32_MAX, PR_SET_SECCOMP)) ==
		       0;
	if (number == SYS_clone)
		return seccomp_rule_add(
			       filter, stop, number, 1,
			       SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_UNTRACED, CLONE_UNTRACED)) == 0;
	return true;
}

/*
 * Unknown numbers are always shown. libseccomp has no ranges, and a rule for each known number
 * instead would take it longer than the rest of our start-up. A call of another ABI that matches
 * here would have stopped anyway.
 */
static void add_stops_for_unknown_numbers(struct buffer *program, uint32_t stop)
{
	struct sock_filter load =
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));

	buffer_add(program, &load, sizeof load);
	for (uint32_t first = 0, last; first < SYSCALL_NUMBER_LIMIT; first = last + 1) {
		last = first;
		if (syscall_by_number(arch_host()->native, first))
			continue;
		while (last < SYSCALL_NUMBER_LIMIT &&
		       !syscall_by_number(arch_host()->native, last + 1))
			last++;

		struct sock_filter gap[] = {
			BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, first, 0, 2),
			BPF_JUMP(BPF_JMP | BPF_JGT | BPF_K,
				 last < SYSCALL_NUMBER_LIMIT ? last : UINT32_MAX, 1, 0),
			BPF_STMT(BPF_RET | BPF_K, stop),
		};
		buffer_add(program, gap, sizeof gap);
	}
}

static bool export(scmp_filter_ctx filter, struct buffer *program)
{
	AUTO_CLOSE int fd = memfd_create("filter", MFD_CLOEXEC);

	if (fd < 0 || seccomp_export_bpf(filter, fd) < 0)
		return false;

	off_t size = lseek(fd, 0, SEEK_CUR);
	if (size <= 0 || pread(fd, buffer_reserve(program, (size_t)size), (size_t)size, 0) != size)
		return false;
	program->length += (size_t)size;
	return true;
}

bool seccomp_build(const struct syscall_set *calls, enum seccomp_target target,
		   struct buffer *program)
{
	uint32_t stop =
		target == SECCOMP_TO_TRACER ? SCMP_ACT_TRACE(SECCOMP_OUR_DATA) : SCMP_ACT_NOTIFY;

	seccomp_api_set(LIBSECCOMP_API_LEVEL);
	scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
	if (!filter)
		return false;

	/* With i386 added, libseccomp refuses numbers that are newer than itself. */
	bool built = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, stop) == 0;
	for (int number = 0; built && number < SYSCALL_NUMBER_LIMIT; number++) {
		if (syscall_by_number(arch_host()->native, (uint64_t)number))
			built = add_rule(
				filter, stop, number,
				syscall_set_has(calls, arch_host()->native, (uint64_t)number));
	}
	add_stops_for_unknown_numbers(program, stop);
	built = built && export(filter, program);
	if (!built)
		program->length = 0;
	seccomp_release(filter);
	return built;
}

/* Without it, older kernels slow the program down with a mitigation. */
#define USUAL_FLAGS SECCOMP_FILTER_FLAG_SPEC_ALLOW

void seccomp_enter(const struct buffer *program)
{
	struct sock_fprog filter = {
		.len = (unsigned short)(program->length / sizeof(struct sock_filter)),
		.filter = (struct sock_filter *)program->data,
	};
	/*
	 * A listener above us, as after a handover, would take our calls. Asking for one of our own
	 * fails just then. It is never used, and execve closes it.
	 */
	unsigned long flags =
		USUAL_FLAGS | (prctl(PR_GET_SECCOMP) > 0 ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0);

	/* no_new_privs disables setuid programs, so only those who must pay that price do. */
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter) < 0 && errno == EACCES &&
	    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
}

/* Writes PROGRAM and its struct sock_fprog to unused stack. Returns the latter's address, or 0. */
static remote_ptr place_filter(const struct remote_caller *caller, const struct buffer *program)
{
	size_t word = abi_word_size(caller->abi);
	remote_ptr code =
		(arch_stack_pointer(&caller->original) - arch_host()->red_zone - program->length) &
		~UINT64_C(15);
	remote_ptr header = code - 2 * word;
	uint64_t count = program->length / sizeof(struct sock_filter);

	return remote_write(caller->tid, code, program->data, program->length) &&
			       remote_write(caller->tid, header, &count, word) &&
			       remote_write(caller->tid, header + word, &code, word)
		       ? header
		       : 0;
}

int64_t seccomp_enter_remotely(struct remote_caller *caller, const struct buffer *program,
			       unsigned flags)
{
	remote_ptr filter = place_filter(caller, program);
	const uint64_t *args = CALL_ARGS(SECCOMP_SET_MODE_FILTER, USUAL_FLAGS | flags, filter);
	int64_t result = filter ? remote_call(caller, "seccomp", args) : -EFAULT;

	if (result == -EACCES &&
	    remote_call(caller, "prctl", CALL_ARGS(PR_SET_NO_NEW_PRIVS, 1)) == 0)
		result = remote_call(caller, "seccomp", args);
	return result;
}

void seccomp_fail_untraced(pid_t tid)
{
	arch_change_call_number(tid, NO_SYSCALL);
	arch_change_result(tid, -ENOSYS);
}
