#include "tracer/seccomp.h"

#include "base/files.h"
#include "tracer/arch/arch.h"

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

static int allow(scmp_filter_ctx filter, int number)
{
	switch (number) {
	case SYS_seccomp:
	case SYS_ptrace:
	case SYS_clone3:
		return 0;
	case SYS_prctl:
		return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1,
					SCMP_A0(SCMP_CMP_NE, PR_SET_SECCOMP));
	case SYS_clone:
		return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1,
					SCMP_A0(SCMP_CMP_MASKED_EQ, CLONE_UNTRACED, 0));
	default:
		return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0);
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
	program->length = (size_t)size;
	return true;
}

bool seccomp_build(const struct syscall_set *calls, enum seccomp_target target,
		   struct buffer *program)
{
	uint32_t stop =
		target == SECCOMP_TO_TRACER ? SCMP_ACT_TRACE(SECCOMP_OUR_DATA) : SCMP_ACT_NOTIFY;

	seccomp_api_set(LIBSECCOMP_API_LEVEL);
	/* Unknown numbers are always shown, so the rules name the calls that go through. */
	scmp_filter_ctx filter = seccomp_init(stop);
	if (!filter)
		return false;

	/* With i386 added, libseccomp refuses numbers that are newer than itself. */
	bool built = seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, stop) == 0;
	for (int number = 0; built && number < SYSCALL_NUMBER_LIMIT; number++) {
		if (syscall_by_number(ABI_NATIVE, (uint64_t)number) &&
		    !syscall_set_has(calls, ABI_NATIVE, (uint64_t)number))
			built = allow(filter, number) == 0;
	}
	built = built && export(filter, program);
	seccomp_release(filter);
	return built;
}

void seccomp_enter(const struct buffer *program)
{
	struct sock_fprog filter = {
		.len = (unsigned short)(program->length / sizeof(struct sock_filter)),
		.filter = (struct sock_filter *)program->data,
	};

	/* Without SPEC_ALLOW, older kernels slow the program down with a mitigation. */
	if (syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
		    &filter) == 0)
		return;
	/* no_new_privs disables setuid programs, so only those who must pay that price do. */
	if (errno == EACCES && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0)
		syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_SPEC_ALLOW,
			&filter);
}

void seccomp_fail_untraced(pid_t tid)
{
	arch_change_call_number(tid, NO_SYSCALL);
	arch_change_result(tid, -ENOSYS);
}
