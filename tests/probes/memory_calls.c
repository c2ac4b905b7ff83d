/* Memory and NUMA calls. All but brk and mmap are to be suppressed by injection. */
#include "probe.h"
#include "value_loops.h"

#define SYS_MAP_SHADOW_STACK 453
#define SYS_MSEAL 462

static void map(void)
{
	raw(SYS_brk, 0);
#ifdef __i386__
	unsigned long arguments[] = {0, 0, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1UL, 0x1000};

	raw(SYS_mmap, edge_copy(arguments, sizeof(arguments)));
	raw(SYS_mmap, edge_copy(arguments, sizeof(arguments) - 1));
#else
	raw(SYS_mmap, 0, 0, PROT_READ, DIRTY(MAP_PRIVATE | MAP_ANONYMOUS), -1, 0x1000);
#endif
	raw(SYS_munmap, BAD_POINTER, 4096);
	raw(SYS_remap_file_pages, BAD_POINTER, 4096, PROT_NONE, 3, DIRTY(MAP_NONBLOCK));
	for (IN_RANGE(flags, 0, 8))
		raw(SYS_mremap, BAD_POINTER, 4096, 8192, flags, 0x1000);
	for (EACH_BIT(flags, 5)) {
		raw(SYS_mprotect, BAD_POINTER, 4096, flags);
		raw(SYS_pkey_mprotect, BAD_POINTER, 4096, flags, -1);
		raw(SYS_pkey_alloc, 0, flags);
		raw(SYS_msync, BAD_POINTER, 4096, flags);
		raw(SYS_mlock2, BAD_POINTER, 4096, flags);
		raw(SYS_mlockall, flags);
		raw(SYS_MSEAL, BAD_POINTER, 4096, flags);
		raw(SYS_MAP_SHADOW_STACK, 0, 4096, flags);
	}
	raw(SYS_pkey_free, DIRTY(1));
	raw(SYS_mlock, BAD_POINTER, -1);
	raw(SYS_munlock, 0, 1);
	raw(SYS_munlockall);
}

static void advise(void)
{
	void *pages = edge_copy("\1\2\3\0", 4);
	unsigned long ranges[] = {0x1000, 4096, 0, 1};
	void *vector = edge_copy(ranges, sizeof(ranges));

	for (IN_RANGE(step, 0, 31)) {
		unsigned long advice = step < 27 ? step : step + 73;

		raw(SYS_madvise, BAD_POINTER, 4096, DIRTY(advice));
		raw(SYS_process_madvise, -1, vector, step % 4, advice, 0);
	}
	raw(SYS_process_mrelease, 0, DIRTY(1));
	for (IN_RANGE(count, 0, 5))
		raw(SYS_mincore, BAD_POINTER, count * 4095, pages);
}

static void create_descriptors(void)
{
	char *name = edge_string("shared");

	for (EACH_BIT(flags, 7))
		raw(SYS_memfd_create, name, flags);
	raw(SYS_memfd_create, 0, 5 | 21 << 26);
	raw(SYS_memfd_create, edge_copy("abc", 3), 0x100 | 21 << 26);
	raw(SYS_memfd_create, fill_pattern(edge_alloc(300), 300), 0);
	raw(SYS_memfd_secret, 0x80001);
	raw(SYS_userfaultfd, 0x80801);
	raw(SYS_userfaultfd, 2);
}

static void place(void)
{
	static const long maxnodes[] = {0, 1, 2, 33, 34, 65, 66, 130, -1};
	unsigned long nodes[] = {5, 0};
	void *mask = edge_copy(nodes, sizeof(nodes));
	void *status = edge_copy((int[]){1, -ENOENT, -5000}, 3 * sizeof(int));
	void *mode = EDGE(int, 2);

	for (size_t i = 0; i < COUNT_OF(maxnodes); i++) {
		raw(SYS_set_mempolicy, DIRTY(i), mask, maxnodes[i]);
		raw(SYS_mbind, BAD_POINTER, 4096, i | 0x2000 << i % 3, mask, maxnodes[i], i);
		raw(SYS_get_mempolicy, mode, mask, maxnodes[i], 0, 2 * i);
		raw(SYS_migrate_pages, 0, maxnodes[i], mask, BAD_POINTER);
	}
	for (IN_RANGE(count, 0, 4))
		raw(SYS_move_pages, 0, count, mask, status, status, 2 * count);
	raw(SYS_set_mempolicy_home_node, BAD_POINTER, 4096, 1, 2);
}

int main(void)
{
	probe_begin();
	map();
	advise();
	create_descriptors();
	place();
	probe_end();
	return 0;
}
