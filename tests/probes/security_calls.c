/* seccomp, Landlock and LSM calls, to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#include <linux/filter.h>
#include <linux/seccomp.h>

#define SYS_LSM_GET_SELF_ATTR 459
#define SYS_LSM_SET_SELF_ATTR 460
#define SYS_LSM_LIST_MODULES 461

struct context {
	uint64_t id, flags, length, context_length;
	char context[8];
};

static void filter_calls(void)
{
	void *allow = EDGE(struct sock_filter, BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW);
	void *program = EDGE(struct sock_fprog, 1, allow);

	for (EACH_BIT(flags, 8))
		raw(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, program);
	raw(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 0, 0);
	raw(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 0, EDGE(uint32_t, SECCOMP_RET_LOG));
	raw(SYS_seccomp, SECCOMP_GET_ACTION_AVAIL, 1, EDGE(uint32_t, 1));
	raw(SYS_seccomp, SECCOMP_GET_NOTIF_SIZES, 0, EDGE(struct seccomp_notif_sizes, 80, 24, 64));
	raw(SYS_seccomp, 4, DIRTY(1), program);
}

static void restrict_access(void)
{
	uint64_t *attr = edge_alloc(48);

	for (IN_RANGE(i, 0, 5))
		attr[i] = UINT64_MAX;
	raw(SYS_landlock_create_ruleset, attr, 48, 0);
	for (IN_RANGE(i, 0, 5))
		attr[i] = 1 + i;
	for (IN_RANGE(size, 0, 11))
		raw(SYS_landlock_create_ruleset, attr, 5 * size, size % 5);
	raw(SYS_landlock_create_ruleset, attr + 1, 48, 0);
	for (IN_RANGE(type, 0, 3))
		raw(SYS_landlock_add_rule, 0, type, attr, type);
	raw(SYS_landlock_restrict_self, 0, DIRTY(1));
}

static void label(void)
{
	static const uint32_t sizes[] = {0, 31, 32, 34, 40, 60, 80, 120};
	const struct context pair[] = {{101, 0, 40, 4, "abc"}, {104, 1, 40, 0, ""}};
	struct context *contexts = edge_copy(pair, sizeof(pair));
	uint64_t *ids = edge_alloc(2 * sizeof(*ids));
	uint32_t *size = EDGE(uint32_t, 0);

	for (size_t i = 0; i < COUNT_OF(sizes); i++) {
		*size = sizes[i];
		raw(SYS_LSM_SET_SELF_ATTR, 100 + i, contexts, sizes[i], i);
		raw(SYS_LSM_GET_SELF_ATTR, 100 + i, contexts, size, 0);
		raw(SYS_LSM_GET_SELF_ATTR, 0, contexts, size, 1);
	}
	raw(SYS_LSM_GET_SELF_ATTR, 100, contexts, 0, 1);
	raw(SYS_LSM_GET_SELF_ATTR, 100, BAD_POINTER, size, 1);
	raw(SYS_LSM_GET_SELF_ATTR, 100, edge_copy(pair, 31), size, 1);
	contexts->length = 0;
	raw(SYS_LSM_GET_SELF_ATTR, 100, contexts, size, 2);
	for (uint64_t id = 100; id < 116; id += 2) {
		ids[0] = id;
		ids[1] = id + 1;
		raw(SYS_LSM_LIST_MODULES, ids, size, 0);
	}
	raw(SYS_LSM_LIST_MODULES, ids, 0, 1);
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	probe_begin();
	if (!strcmp(argv[1], "seccomp")) {
		filter_calls();
	} else {
		restrict_access();
		label();
	}
	probe_end();
	return 0;
}
