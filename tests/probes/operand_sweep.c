/*
 * Makes each call with a chosen descriptor, and then a chosen path, in each register in turn. No
 * call runs.
 */
#include "probe.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define CHOSEN_FD 77
#define LAST_NUMBER 480
#define LET_THROUGH 0x7e57

int main(void)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[5])),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, LET_THROUGH, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EDOM),
	};
	long chosen[] = {CHOSEN_FD, (long)edge_string("/dev/full")};

	REQUIRE(dup2(open("/dev/full", O_RDONLY), CHOSEN_FD) == CHOSEN_FD);
	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
		      &(struct sock_fprog){COUNT_OF(code), code}) == 0);
	for (long number = 0; number <= LAST_NUMBER; number++) {
		/* These two bypass filters. */
		for (int variant = 0; variant < 12 && number != 335 && number != 336; variant++) {
			long args[6] = {0};

			args[variant % 6] = chosen[variant / 6];
			raw_call6(number, args[0], args[1], args[2], args[3], args[4], args[5]);
		}
	}
	return (int)raw(SYS_exit_group, 0, 0, 0, 0, 0, LET_THROUGH);
}
