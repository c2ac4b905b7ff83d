/* with_failing_calls NAME... -- COMMAND: runs COMMAND as on a kernel that lacks those calls. */
#include "probe.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define CALL(name)                                                                                 \
	{                                                                                          \
#name, SYS_##name                                                                  \
	}

static const struct {
	const char *name;
	unsigned number;
} calls[] = {
	CALL(seccomp),     CALL(perf_event_open),  CALL(eventfd2),          CALL(pidfd_open),
	CALL(pidfd_getfd), CALL(process_vm_readv), CALL(process_vm_writev), CALL(close_range),
	CALL(kcmp),        CALL(afs_syscall),      CALL(openat2),
};

static unsigned number_of(const char *name)
{
	size_t i = 0;

	while (strcmp(calls[i].name, name) != 0)
		REQUIRE(++i < COUNT_OF(calls));
	return calls[i].number;
}

int main(int argc, char **argv)
{
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	while (strcmp(*++argv, "--") != 0) {
		struct sock_filter code[] = {
			BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
			BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number_of(*argv), 0, 1),
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
			BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		};
		struct sock_fprog filter = {COUNT_OF(code), code};

		REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
	}
	return execvp(argv[1], argv + 1);
}
