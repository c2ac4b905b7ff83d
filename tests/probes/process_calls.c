/* The calls that make, run, name, compare and wait for processes. */
#include "value_loops.h"

#include <asm/ldt.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <linux/sched.h>
#include <signal.h>

#define SYS_LISTNS 470
#define SYS_RSEQ_SLICE_YIELD 471
#define LONG_BITS (8 * sizeof(long))
#define RUSAGE_SIZE (18 * sizeof(long))

static void cloning(void)
{
	int *id = EDGE(int, 0);
	struct user_desc *area = EDGE(struct user_desc, .entry_number = 12);

	for (EACH_BIT(flag, LONG_BITS)) {
		raw(SYS_clone, flag, BAD_POINTER, id, area, id);
		raw(SYS_unshare, flag);
		raw(SYS_setns, DIRTY(0), flag);
	}
	raw(SYS_clone, CLONE_VM | SIGCHLD);
	raw(SYS_clone, CLONE_DETACHED | SIGCHLD);
	raw(SYS_clone, CLONE_PARENT_SETTID | CLONE_SETTLS | CLONE_CHILD_SETTID);
	raw(SYS_fork);
	raw(SYS_vfork);
}

static void cloning_with_struct(void)
{
	struct clone_args *args = edge_alloc(sizeof *args + 8);
	uintptr_t ids = (uintptr_t)edge_alloc(33 * sizeof(int));

	for (EACH_POINTER(any, sizeof *args))
		raw(SYS_clone3, any, sizeof *args);
	for (EACH_BIT(flag, 64)) {
		*args = (struct clone_args){flag, ids, ids, ids, .exit_signal = flag, .tls = ids};
		raw(SYS_clone3, args, sizeof *args);
	}
	for (IN_RANGE(count, 0, 33)) {
		*args = (struct clone_args){.set_tid = ids, .set_tid_size = (unsigned)count};
		raw(SYS_clone3, args, sizeof *args);
	}
	*args = (struct clone_args){CLONE_INTO_CGROUP, .set_tid_size = 1};
	for (size_t size = 56; size <= sizeof *args + 16; size += 4)
		raw(SYS_clone3, args, size);
	fill_pattern(&args->set_tid, 32);
	for (size_t size = 56; size <= sizeof *args + 16; size += 4)
		raw(SYS_clone3, args, size);
	args->flags = CLONE_PIDFD;
	raw(SYS_clone3, args, sizeof *args + 8);
}

static void executing(void)
{
	char *path = edge_string("/no/such/program");
	char *words[] = {path, edge_string("a word that is longer than the limit"), BAD_POINTER, 0};
	char **list = edge_copy(words, sizeof words);
	char **endless = edge_copy(words, 2 * sizeof *words);
	char **many = edge_alloc(35 * sizeof *many);

	for (IN_RANGE(i, 0, 33))
		many[i] = path + 15;
	raw(SYS_execve, path, list, list);
	raw(SYS_execve, path, endless, endless);
	raw(SYS_execve, path, list + 2, list + 2);
	raw(SYS_execve, NULL, list + 3, list + 3);
	raw(SYS_execve, BAD_POINTER, BAD_POINTER, BAD_POINTER);
	for (IN_RANGE(i, 0, 3))
		raw(SYS_execve, path, many + i, many + i);
	for (EACH_BIT(flag, 32))
		raw(SYS_execveat, DIRTY(AT_FDCWD), path, NULL, NULL, DIRTY(flag));
	raw(SYS_exit, DIRTY(-2));
}

static void waiting(void)
{
	static const unsigned statuses[] = {0x2a00,  0x8b,   0x137f, 0x857f,  0xffff,
					    0x1ffff, 0xff,   0x13ff, 0x2a80,  0x7f,
					    0x7e,    0x2a09, 0xff7f, 0x80057f};
	unsigned *status = EDGE(unsigned, 0);

	for (size_t i = 0; i < COUNT_OF(statuses); i++) {
		*status = statuses[i];
		raw(SYS_wait4, DIRTY(-1), status, 0, NULL);
	}
	for (IN_RANGE(event, 1, 9)) {
		*status = (unsigned)event << 16 | 0x57f;
		raw(SYS_wait4, -1, status, 0, NULL);
	}
	for (EACH_BIT(bit, 32)) {
		*status = (unsigned)bit;
		raw(SYS_wait4, -1, status, DIRTY(bit), NULL);
		raw(SYS_waitid, 0, 0, NULL, DIRTY(bit), NULL);
	}
	for (EACH_POINTER(usage, RUSAGE_SIZE)) {
		raw(SYS_wait4, -1, usage, 0, usage);
		raw(SYS_waitid, 0, 0, NULL, 0, usage);
	}
	for (EACH_POINTER(info, sizeof(siginfo_t)))
		raw(SYS_waitid, 0, 0, info, 0, NULL);
	for (IN_RANGE(type, -1, 4)) {
		raw(SYS_waitid, DIRTY(type), DIRTY(0), NULL, 0, NULL);
		raw(SYS_waitid, type, -2, NULL, 0, NULL);
	}
#ifdef SYS_waitpid
	raw(SYS_waitpid, -1, EDGE(int, 0x100), 1);
#endif
}

static void ids_and_descriptors(void)
{
	raw(SYS_getppid);
	raw(SYS_gettid);
	raw(SYS_getpgrp);
	raw(SYS_setsid);
	raw(SYS_getpgid, DIRTY(-2));
	raw(SYS_getsid, DIRTY(-2));
	raw(SYS_setpgid, DIRTY(-2), DIRTY(-3));
	raw(SYS_set_tid_address, NULL);
	for (EACH_BIT(flag, 32))
		raw(SYS_pidfd_open, DIRTY(NO_SUCH_PID), DIRTY(flag));
	raw(SYS_pidfd_getfd, DIRTY(0), DIRTY(1), DIRTY(0));
	raw(SYS_pidfd_getfd, -1, -2, -3);
	for (IN_RANGE(type, -1, 8))
		raw(SYS_kcmp, DIRTY(NO_SUCH_PID), DIRTY(-2), DIRTY(type), DIRTY(0), DIRTY(-3));
	for (EACH_POINTER(slot, sizeof(struct kcmp_epoll_slot)))
		raw(SYS_kcmp, NO_SUCH_PID, NO_SUCH_PID, KCMP_EPOLL_TFD, 1, slot);
}

static void personalities(void)
{
	for (IN_RANGE(type, 0, 18)) {
		raw(SYS_personality, DIRTY(type));
		raw(SYS_personality, type | 0x4000000);
	}
	for (EACH_BIT(flag, 32))
		raw(SYS_personality, flag);
	raw(SYS_personality, 0xfffffffe);
}

static void segments(void)
{
	struct user_desc *area = EDGE(struct user_desc, .base_addr = 1, .limit = 0xfffff);

	for (EACH_POINTER(any, sizeof *area)) {
		raw(SYS_set_thread_area, any);
		raw(SYS_get_thread_area, any);
		raw(SYS_modify_ldt, DIRTY(1), any, sizeof *area);
	}
	for (EACH_BIT(bit, 9)) {
		((uint32_t *)area)[3] = (uint32_t)bit;
		raw(SYS_modify_ldt, 0x11, area, sizeof *area);
	}
	raw(SYS_modify_ldt, 0, area, sizeof *area);
	raw(SYS_modify_ldt, -1, area, -1);
}

static void restartable_sequences(void)
{
	uint32_t *area = edge_alloc(64);
	uint32_t *section = fill_pattern(edge_alloc(32), 32);

	for (EACH_POINTER(any, 32))
		raw(SYS_rseq, any, DIRTY(32), 0, DIRTY(0x53053053));
	raw(SYS_rseq, area + 4, 32, 0, 0);
	for (IN_RANGE(cpu, -3, 1)) {
		area[0] = area[1] = (uint32_t)cpu;
		raw(SYS_rseq, area, 32, 0, 0);
	}
	area[2] = (uint32_t)(uintptr_t)section;
	for (EACH_BIT(flag, 32)) {
		area[4] = section[1] = (uint32_t)flag;
		raw(SYS_rseq, area, 32, DIRTY(flag), 0);
	}
	for (IN_RANGE(size, 0, 66)) {
		raw(SYS_rseq, memset(area, 0, 64), size, 0, 0);
		raw(SYS_rseq, fill_pattern(area, 64), size, 0, 0);
	}
	raw(SYS_rseq, area + 8, 33, 0, 0);
	raw(SYS_RSEQ_SLICE_YIELD);
}

static void namespace_lists(void)
{
	uint32_t *request = edge_alloc(40);
	uint64_t *ids = edge_alloc(2 * sizeof *ids);

	for (EACH_POINTER(any, 32))
		raw(SYS_LISTNS, any, any, 2, DIRTY(0));
	request[0] = 32;
	for (EACH_BIT(bit, 32)) {
		request[4] = (uint32_t)bit;
		raw(SYS_LISTNS, request, ids, 0, bit);
	}
	request[4] = CLONE_NEWNET | CLONE_NEWNS;
	for (IN_RANGE(id, -2, 10)) {
		ids[0] = ((uint64_t *)request)[1] = ((uint64_t *)request)[3] = (uint64_t)id;
		raw(SYS_LISTNS, request, ids, id, 0);
	}
	fill_pattern(request, 40);
	for (request[0] = 0; request[0] <= 44; request[0] += 4)
		raw(SYS_LISTNS, request, ids, 2, 0);
}

int main(void)
{
	REQUIRE_INJECTED(raw(SYS_clone, CLONE_THREAD));
	probe_begin();
	cloning();
	cloning_with_struct();
	executing();
	waiting();
	ids_and_descriptors();
	personalities();
	segments();
	restartable_sequences();
	namespace_lists();
	probe_end();
	return 0;
}
