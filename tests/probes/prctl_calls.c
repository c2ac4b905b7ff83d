/* Every prctl and arch_prctl, to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#include <linux/prctl.h>

#define LAST_OPERATION 81
#define SET_MDWE 65
#define RISCV_V_SET_CONTROL 69
#define RISCV_SET_ICACHE_FLUSH_CTX 71
#define PPC_SET_DEXCR 73
#define GET_AUXV 0x41555856

static void try_each_operation(void)
{
	void *word = EDGE(uint64_t, 2);

	for (IN_RANGE(op, 0, LAST_OPERATION + 1)) {
		raw(SYS_prctl, op, 0, 0, 0, word);
		raw(SYS_prctl, DIRTY(op), 1, 2, 3, 4);
		/* For an unknown misfeature, strace repeats the note of an earlier call. */
		if (op == PR_GET_SPECULATION_CTRL)
			continue;
		raw(SYS_prctl, op, word, word);
		raw(SYS_prctl, op, -1, -1, -1, -1);
	}
	raw(SYS_prctl, GET_AUXV, word, 8);
	raw(SYS_prctl, PR_SET_PTRACER, -1);
	raw(SYS_prctl, PR_SET_PTRACER, 0);
	raw(SYS_prctl, PR_SET_VMA, 0, BAD_POINTER, 4096, edge_string("arena"));
	raw(SYS_prctl, PR_SET_VMA, 1, 2, 3, 4);
}

static void sweep_tables(void)
{
	for (IN_RANGE(value, 0, 41))
		raw(SYS_prctl, PR_CAPBSET_READ, value);
	for (IN_RANGE(value, 0, 16)) {
		raw(SYS_prctl, PR_SET_MM, value);
		raw(SYS_prctl, RISCV_V_SET_CONTROL, value);
	}
	for (IN_RANGE(value, 0, 4)) {
		raw(SYS_prctl, PR_SET_DUMPABLE, value);
		raw(SYS_prctl, PR_SET_SECCOMP, value);
		raw(SYS_prctl, PR_SET_TSC, value);
		raw(SYS_prctl, PR_MCE_KILL, PR_MCE_KILL_SET, value);
		raw(SYS_prctl, PR_CAP_AMBIENT, value, 21);
		raw(SYS_prctl, PR_SET_SPECULATION_CTRL, value % 3, 1 << value);
		raw(SYS_prctl, PR_SET_SYSCALL_USER_DISPATCH, value);
		raw(SYS_prctl, PR_SCHED_CORE, value, 0, value);
		raw(SYS_prctl, PR_SET_TAGGED_ADDR_CTRL, 2 * value);
		raw(SYS_prctl, PR_SVE_SET_VL, value << 17 | 16);
		raw(SYS_prctl, SET_MDWE, value);
		raw(SYS_prctl, RISCV_SET_ICACHE_FLUSH_CTX, value, value);
		raw(SYS_prctl, PPC_SET_DEXCR, value, 1 << value);
	}
}

static void set_names(void)
{
	static const char name[] = "0123456789abcdefg";

	for (size_t length = 14; length < sizeof(name); length++) {
		char *endless = edge_copy(name, length);
		char *ended = memcpy(edge_alloc(length + 1), name, length);

		raw(SYS_prctl, PR_SET_NAME, endless);
		raw(SYS_prctl, PR_SET_NAME, ended);
		raw(SYS_prctl, PR_GET_NAME, endless);
		raw(SYS_prctl, PR_GET_NAME, ended);
	}
}

static void try_architecture_operations(void)
{
	static const long groups[] = {0x1001, 0x1011, 0x1021, 0x2001, 0x4001, 0x5001};
	uint64_t *features = EDGE(uint64_t, 0x60207);

	for (size_t group = 0; group < COUNT_OF(groups); group++)
		for (IN_RANGE(i, 0, 5))
			raw(SYS_arch_prctl, groups[group] + i, features);
	for (IN_RANGE(feature, 0, 19)) {
		*features = 1 << feature;
		raw(SYS_arch_prctl, 0x1021, features);
		raw(SYS_arch_prctl, 0x1023, feature);
	}
}

int main(void)
{
	probe_begin();
	try_each_operation();
	sweep_tables();
	set_names();
	try_architecture_operations();
	probe_end();
	return 0;
}
