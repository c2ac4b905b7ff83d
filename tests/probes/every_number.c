/*
 * Makes each syscall number of one ABI once, under a filter that refuses it, so none of them runs.
 * Usage: every_number ABI
 */
#include "probe.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define NUMBER_LIMIT 600
/* The one first argument that the filter lets through. As an exit status it is 0. */
#define PASSWORD 0x5a5a5a00

static void refuse_everything(void)
{
	struct sock_filter rules[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, PASSWORD, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
	};
	struct sock_fprog program = {COUNT_OF(rules), rules};

	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/* uretprobe and uprobe bypass filters, and the first kills its caller. */
static bool bypasses_filters(long number)
{
#ifdef __x86_64__
	return number == 335 || number == 336;
#else
	return false;
#endif
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);

	refuse_everything();
	/* A first argument of 0 keeps socketcall and ipc from being shown as one of their calls. */
	for (long number = 0; number < NUMBER_LIMIT; number++) {
#ifdef __x86_64__
		if (strcmp(argv[1], "i386") == 0) {
			raw_i386(number, 0, 2, 3, 4, 5, 6);
			continue;
		}
#endif
		if (!bypasses_filters(number))
			raw(number, 0, 2, 3, 4, 5, 6);
	}
	raw(SYS_exit_group, PASSWORD);
}
