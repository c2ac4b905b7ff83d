/* Calls for which strace 7.2 prints what is not so. They are to be suppressed by injection. */
#include "probe.h"

#include <linux/mempolicy.h>
#include <linux/prctl.h>
#include <sys/ptrace.h>

int main(void)
{
	uint32_t *words = edge_copy((uint32_t[]){56, 1, 0, 0}, 16);

	probe_begin();
	raw(SYS_get_mempolicy, words + 1, 0, 0, 0, MPOL_F_NODE);
	raw(SYS_getgroups, 0, words);
	raw(SYS_sched_getattr, 0, words, 8, 0);
	raw(SYS_prctl, PR_GET_DUMPABLE);
	raw(SYS_prctl, PR_GET_SPECULATION_CTRL, 9);
	raw(SYS_ptrace, PTRACE_POKEUSER, -1, 48, 1);
	probe_end();
	return 0;
}
