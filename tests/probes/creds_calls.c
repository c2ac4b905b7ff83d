/* Calls on ids and capabilities, to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#ifdef __i386__
#define BOTH_WIDTHS(name, ...) (raw(SYS_##name, __VA_ARGS__), raw(SYS_##name##32, __VA_ARGS__))
#else
#define BOTH_WIDTHS(name, ...) raw(SYS_##name, __VA_ARGS__)
#endif

static void change_ids(void)
{
	static const long sizes[] = {1, 3, 7, 65536, 65537, -1};
	void *ids = edge_copy((uint32_t[]){-1U, 0x10002, 1000}, 12);

	BOTH_WIDTHS(getuid, 0);
	BOTH_WIDTHS(geteuid, 0);
	BOTH_WIDTHS(getgid, 0);
	BOTH_WIDTHS(getegid, 0);
	BOTH_WIDTHS(setuid, DIRTY(0x10002));
	BOTH_WIDTHS(setgid, -1);
	BOTH_WIDTHS(setfsuid, 0xffff);
	BOTH_WIDTHS(setfsgid, -2);
	BOTH_WIDTHS(setreuid, -1, 1000);
	BOTH_WIDTHS(setregid, 1000, -1);
	BOTH_WIDTHS(setresuid, -1, 1000, 0xffff);
	BOTH_WIDTHS(setresgid, 1, 2, 3);
	BOTH_WIDTHS(getresuid, ids, 0, BAD_POINTER);
	BOTH_WIDTHS(getresgid, ids, ids, ids);
	BOTH_WIDTHS(getgroups, 0, 0);
	BOTH_WIDTHS(setgroups, 0, ids);
	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		BOTH_WIDTHS(getgroups, sizes[i], ids);
		BOTH_WIDTHS(setgroups, sizes[i], ids);
	}
}

static void change_capabilities(void)
{
	static const uint32_t versions[] = {0, 0x19980330, 0x20071026, 0x20080522};
	uint32_t *header = edge_alloc(8);
	uint32_t *sets = edge_copy((uint32_t[]){3, 0, 1 << 21, 5, 1 << 20, 0}, 24);

	for (size_t i = 0; i < COUNT_OF(versions); i++) {
		header[0] = versions[i];
		raw(SYS_capget, header, sets);
		raw(SYS_capset, header, sets);
		raw(SYS_capset, header, sets + 3);
	}
	memset(sets, 0xff, 24);
	raw(SYS_capset, header, sets);
	raw(SYS_capget, header, 0);
	raw(SYS_capget, 0, sets);
	raw(SYS_capset, BAD_POINTER, sets);
}

int main(void)
{
	probe_begin();
	change_ids();
	change_capabilities();
	probe_end();
	return 0;
}
