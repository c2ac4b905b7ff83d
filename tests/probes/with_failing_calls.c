/* with_failing_calls NAME... -- COMMAND: runs COMMAND as on a kernel that lacks those calls. */
#include "probe.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

static unsigned number_of(const char *name)
{
	return strcmp(name, "seccomp") == 0            ? SYS_seccomp
	       : strcmp(name, "perf_event_open") == 0  ? SYS_perf_event_open
	       : strcmp(name, "eventfd2") == 0         ? SYS_eventfd2
	       : strcmp(name, "pidfd_getfd") == 0      ? SYS_pidfd_getfd
	       : strcmp(name, "process_vm_readv") == 0 ? SYS_process_vm_readv
						       : SYS_afs_syscall;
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
