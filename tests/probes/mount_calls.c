/* Mounts, old and new, and their status. */
#include "suppressed.h"

enum {
	OPEN_TREE = 428,
	MOVE_MOUNT,
	FSOPEN,
	FSCONFIG,
	FSMOUNT,
	FSPICK
};
enum {
	MOUNT_SETATTR = 442,
	STATMOUNT = 457,
	LISTMOUNT,
	OPEN_TREE_ATTR = 467
};

#define STATMOUNT_SIZE 512

static void old_calls(const char *name)
{
	for (unsigned bit = 0; bit < 32; bit++)
		raw(SYS_mount, name, name, name, 1U << bit, name);
	raw(SYS_mount, NULL, BAD_POINTER, name, 0xc0ed0000, name);
	raw(SYS_mount, NULL, name, name, 0xc0ed1001, name);
	raw(SYS_umount2, name, DIRTY(-1));
	raw(SYS_pivot_root, name, NULL);
#ifdef SYS_umount
	raw(SYS_umount, name);
#endif
}

static void new_calls(const char *name)
{
	void *attr = WORDS(10, 0x100001, 0, 0x70, 0, 0x40000, 0, 1, 0, 0, 7);

	raw(OPEN_TREE, -100, name, -1);
	raw(MOVE_MOUNT, 0, name, -100, name, -1);
	raw(FSOPEN, name, 1);
	raw(FSMOUNT, 0, -1, -1);
	raw(FSMOUNT, 0, 0, 0x30);
	raw(FSPICK, -100, name, -1);
	for (int command = 0; command < 10; command++)
		raw(FSCONFIG, 0, command, name, name, 2);
	raw(FSCONFIG, 0, 2, name, name, -1);
	for (int size = 24; size <= 48; size += 8)
		raw(MOUNT_SETATTR, -100, name, -1, attr, size);
	raw(OPEN_TREE_ATTR, -100, name, 1, patterned(32), 32);
}

static void status_calls(void)
{
	static const char strings[] = "ext4\0/\0ro\0noatime\0cut";
	size_t size = STATMOUNT_SIZE + sizeof strings - 1;
	uint32_t *status = edge_alloc(size + 1);
	uint32_t *request = WORDS(10, 32, 0, -1, -1, 0x21, 0, 9, 0, 1);
	void *ids = WORDS(6, 1, 0, 2, 0, 3);

	memcpy((char *)status + STATMOUNT_SIZE, strings, sizeof strings);
	status[0] = (uint32_t)size;
	status[6] = 0xef53; /* sb_magic */
	status[26] = 5;     /* mnt_root */
	status[27] = 99;    /* mnt_point */
	status[32] = 2;     /* opt_num */
	status[33] = 7;     /* opt_array */
	status[34] = 9;     /* opt_sec_num */
	for (unsigned bit = 0; bit < 16; bit++) {
		status[2] = 1U << bit;
		raw(STATMOUNT, request, status, size, 0);
	}
	status[2] = 0x7fff;
	raw(STATMOUNT, NULL, status, size - 1, 1);
	raw(STATMOUNT, BAD_POINTER, status, 20, 2);
	raw(STATMOUNT, WORDS(2, 32), status, 3, 0);
	for (request[0] = 20; request[0] <= 44; request[0] += 4)
		raw(LISTMOUNT, request, ids, 3, 1);
}

int main(void)
{
	static const unsigned calls[] = {
		SYS_mount, SYS_umount2, SYS_pivot_root, OPEN_TREE, MOVE_MOUNT,
		FSOPEN,    FSCONFIG,    FSMOUNT,        FSPICK,    MOUNT_SETATTR,
		STATMOUNT, LISTMOUNT,   OPEN_TREE_ATTR,
	};
	const char *name = edge_string("no/such");

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		forbid_call(calls[i]);
#ifdef SYS_umount
	forbid_call(SYS_umount);
#endif
	probe_begin();
	old_calls(name);
	new_calls(name);
	status_calls();
	probe_end();
	return 0;
}
