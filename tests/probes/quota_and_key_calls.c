/* With an argument, the structs whose layout depends on the ABI; without, everything else. */
#include "suppressed.h"

#include <linux/dqblk_xfs.h>
#include <linux/keyctl.h>
#include <linux/quota.h>
#include <sys/uio.h>

static unsigned operation(unsigned command, unsigned type)
{
	return command << 8 | type;
}

static void quotas(const char *name)
{
	void *data = patterned(160);

	for (unsigned i = 1; i <= 10; i++) {
		raw(SYS_quotactl, operation(0x800000 + i, i % 4), name, i, i == 2 ? name : data);
		raw(SYS_quotactl_fd, 0, operation(0x800000 + i, 0), -1, NULL);
		if (0x5800 + i != Q_XGETQSTAT)
			raw(SYS_quotactl, operation(0x5800 + i, 1), name, DIRTY(7), data);
	}
	for (unsigned i = 1; i <= 18; i++)
		raw(SYS_quotactl, operation(i << 8, 0), NULL, 0, data);
}

static void keys(const char *name)
{
	void *params = WORDS(10, -3, 2, 3);
	void *data = patterned(56);

	raw(SYS_add_key, name, name, name, 3, -2);
	raw(SYS_request_key, name, NULL, BAD_POINTER, DIRTY(5));
	for (int command = 0; command <= 33; command++) {
		raw(SYS_keyctl, command, -3, name, 4, -1);
		raw(SYS_keyctl, command, NULL, 2, NULL, NULL);
	}
	for (int key = -9; key <= 8; key++) {
		raw(SYS_keyctl, KEYCTL_REVOKE, key);
		raw(SYS_keyctl, KEYCTL_SET_REQKEY_KEYRING, key);
	}
	raw(SYS_keyctl, KEYCTL_SETPERM, 1, -1);
	raw(SYS_keyctl, KEYCTL_DESCRIBE, 1, edge_string("k"), 2);
	raw(SYS_keyctl, KEYCTL_DH_COMPUTE, params, name, 4, NULL);
	raw(SYS_keyctl, KEYCTL_PKEY_QUERY, 1, 0, name, data);
	raw(SYS_keyctl, KEYCTL_PKEY_QUERY, 1, 0, name, WORDS(14, 0xf));
	for (int command = KEYCTL_PKEY_ENCRYPT; command <= KEYCTL_PKEY_VERIFY; command++)
		raw(SYS_keyctl, command, params, name, name, name);
	raw(SYS_keyctl, KEYCTL_CAPABILITIES, WORDS(1, -1), 4);
}

static void layouts(char *name)
{
	raw(SYS_quotactl, operation(Q_XGETQSTAT, 0), name, 0,
	    patterned(sizeof(struct fs_quota_stat)));
	raw(SYS_quotactl, operation(Q_SETQUOTA, 0), name, 0, patterned(sizeof(struct if_dqblk)));
	raw(SYS_keyctl, KEYCTL_DH_COMPUTE, NULL, NULL, 0,
	    EDGE(struct keyctl_kdf_params, .hashname = name, .otherinfo = name, .otherinfolen = 2));
	raw(SYS_keyctl, KEYCTL_INSTANTIATE_IOV, 1, EDGE(struct iovec, name, 2), 1, -1);
}

int main(int argc, char **argv)
{
	char *name = edge_string("no/such");

	(void)argv;
	forbid_call(SYS_quotactl);
	forbid_call(SYS_quotactl_fd);
	forbid_call(SYS_add_key);
	forbid_call(SYS_request_key);
	forbid_call(SYS_keyctl);
	probe_begin();
	if (argc > 1) {
		layouts(name);
	} else {
		quotas(name);
		keys(name);
	}
	probe_end();
	return 0;
}
