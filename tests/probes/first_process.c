/* Usage: first_process FAULT. Faults as the first process of a pid namespace of its own. */
#include "probe.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static void make_forbidden_call(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};

	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		      &(struct sock_fprog){COUNT_OF(code), code}) == 0);
	getppid();
}

static void *fault(void *kind)
{
	if (strcmp(kind, "illegal") == 0)
		__asm__ volatile(ILLEGAL_INSTRUCTION);
	else if (strcmp(kind, "breakpoint") == 0)
		__asm__ volatile(BREAKPOINT);
	else if (strcmp(kind, "seccomp") == 0)
		make_forbidden_call();
	else
		*(volatile int *)BAD_POINTER = 0;
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;
	int status;

	REQUIRE(argc == 2 && unshare(CLONE_NEWPID) == 0);
	if (fork() > 0) {
		wait(&status);
		return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
	}
	if (strcmp(argv[1], "thread") != 0)
		fault(argv[1]);
	else if (pthread_create(&thread, NULL, fault, argv[1]) == 0)
		pthread_join(thread, NULL);
	return 0;
}
