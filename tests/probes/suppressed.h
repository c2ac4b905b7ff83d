/* For probes whose calls must never run: they rely on injection to get a result. */
#ifndef UTRACE_TESTS_SUPPRESSED_H
#define UTRACE_TESTS_SUPPRESSED_H

#include "probe.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

/* Makes a call fail with ENOSYS, so that it does not run even if the tracer is absent or dies. */
static inline void forbid_call(unsigned number)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	struct sock_fprog program = {COUNT_OF(code), code};

	REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
	REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

/* A struct as 32-bit words, which are the same in every ABI and need no recent header. */
#define WORDS(count, ...) edge_copy((uint32_t[count]){__VA_ARGS__}, (count) * sizeof(uint32_t))

/* The arena lies below 4 GiB, so an address fits in the lower word of a 64-bit field. */
#define ADDRESS(pointer) ((uint32_t)(uintptr_t)(pointer))

static inline void *patterned(size_t size)
{
	return fill_pattern(edge_alloc(size), size);
}

#endif
