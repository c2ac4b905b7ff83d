/*
 * Calls on the whole machine, to be suppressed by injection. They need privileges that the probe
 * refuses to run with.
 */
#include "probe.h"
#include "value_loops.h"

#include <linux/reboot.h>

static void describe_machine(void)
{
	char *names = edge_alloc(390);
	char *text = fill_pattern(edge_alloc(16), 16);

	for (IN_RANGE(i, 0, 5))
		memset(names + 65 * i, 'a' + (int)i, i == 1 ? 65 : 3);
	raw(SYS_uname, names);
	raw(SYS_uname, names + 1);
	raw(SYS_sethostname, names, 4);
	raw(SYS_sethostname, names, 65);
	raw(SYS_setdomainname, names, DIRTY(64));
	for (EACH_BIT(flags, 5))
		raw(SYS_getrandom, text, 16, flags);
	for (IN_RANGE(value, 0, 11)) {
		raw(SYS_syslog, value, names, 100);
		raw(SYS_syslog, 8, 0, value);
	}
}

static void restart(void)
{
	static const unsigned magics[] = {LINUX_REBOOT_MAGIC2, LINUX_REBOOT_MAGIC2A,
					  LINUX_REBOOT_MAGIC2B, LINUX_REBOOT_MAGIC2C};
	static const unsigned commands[] = {
		LINUX_REBOOT_CMD_RESTART,    LINUX_REBOOT_CMD_HALT,      LINUX_REBOOT_CMD_CAD_ON,
		LINUX_REBOOT_CMD_CAD_OFF,    LINUX_REBOOT_CMD_POWER_OFF, LINUX_REBOOT_CMD_RESTART2,
		LINUX_REBOOT_CMD_SW_SUSPEND, LINUX_REBOOT_CMD_KEXEC,
	};
	unsigned long segments[] = {0x1000, 2, 0x3000, 4, 0, 0, 0, 0};
	void *list = edge_copy(segments, sizeof(segments));
	char *line = edge_string("quiet splash");

	/* One of the two magic numbers is always wrong. */
	raw(SYS_reboot, LINUX_REBOOT_MAGIC1, 0, 1);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		raw(SYS_reboot, 0, magics[i % COUNT_OF(magics)], commands[i], line);
	for (IN_RANGE(architecture, 0, 63))
		raw(SYS_kexec_load, 0, 17, list, architecture << 16);
	for (EACH_BIT(flags, 8)) {
		raw(SYS_kexec_load, 0x1000, flags & 3, list, 62 << 16 | flags | 0x100);
#ifdef __x86_64__
		raw(SYS_kexec_file_load, -1, 0, 13, line, flags | 0x100);
#endif
	}
}

static void configure(void)
{
	char *missing = edge_string("/no/such/file");
	char *parameters = edge_string("debug=1");

	raw(SYS_init_module, BAD_POINTER, 100, parameters);
	for (EACH_BIT(flags, 5)) {
		raw(SYS_finit_module, -1, parameters, flags);
		raw(SYS_delete_module, missing, flags << 9);
		raw(SYS_swapon, missing, flags << 15 | 5);
	}
	raw(SYS_swapon, missing, 1 << 20);
	raw(SYS_swapoff, missing);
	raw(SYS_acct, missing);
	raw(SYS_iopl, DIRTY(-1));
	raw(SYS_ioperm, 0x10000, 8, 1);
	raw(SYS_uselib, missing);
	raw(SYS_lookup_dcookie, ARG64(1ULL << 40), missing, 14);
}

static void pass_structs_of_longs(void)
{
	raw(SYS_sysinfo, fill_pattern(edge_alloc(112), 112));
	raw(SYS_sysinfo, BAD_POINTER);
	raw(SYS__sysctl, fill_pattern(edge_alloc(10 * sizeof(long)), 10 * sizeof(long)));
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2 && geteuid() != 0);
	probe_begin();
	if (!strcmp(argv[1], "structs")) {
		pass_structs_of_longs();
	} else {
		describe_machine();
		restart();
		configure();
	}
	probe_end();
	return 0;
}
