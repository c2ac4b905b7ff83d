/* Loops over the values that show a decoder's edges, for probes whose calls are all injected. */
#ifndef UTRACE_TESTS_VALUE_LOOPS_H
#define UTRACE_TESTS_VALUE_LOOPS_H

#include "probe.h"

/* Above the kernel's largest pid, so that it names no process. */
#define NO_SUCH_PID 0x7f000001

/* Takes a call that the kernel would refuse, and ends the probe if it did reach the kernel. */
#define REQUIRE_INJECTED(call) REQUIRE((call) != -EINVAL)

/* These are what goes between the parentheses of a for. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define IN_RANGE(name, first, last)                                                                \
	int name = (first);                                                                        \
	name <= (last);                                                                            \
	name++
/* Zero, each of BITS bits alone, and all of them. */
#define EACH_BIT(name, bits)                                                                       \
	uint64_t name = 0, step = 0;                                                               \
	next_bits(&name, step, bits);                                                              \
	step++
/* NULL, unmapped, a byte short, then SIZE bytes of zeros, of ones and of a pattern. Not nested. */
#define EACH_POINTER(name, size)                                                                   \
	void *name = NULL;                                                                         \
	next_pointer(&name, size);
/* NOLINTEND(bugprone-macro-parentheses) */

static inline bool next_bits(uint64_t *value, uint64_t step, size_t bits)
{
	if (step > bits)
		*value = UINT64_MAX >> (64 - bits);
	else if (step)
		*value = 1ULL << (step - 1);
	return step < bits + 2;
}

static inline bool next_pointer(void **pointer, size_t size)
{
	static char *end;
	static int step;

	if (!end)
		end = (char *)edge_alloc(PROBE_PAGE_SIZE) + PROBE_PAGE_SIZE;
	switch (step++) {
	case 0:
		*pointer = NULL;
		return true;
	case 1:
		*pointer = BAD_POINTER;
		return true;
	case 2:
		*pointer = fill_pattern(end - size + 1, size - 1);
		return true;
	case 3:
		*pointer = memset(end - size, 0, size);
		return true;
	case 4:
		*pointer = memset(end - size, 0xff, size);
		return true;
	case 5:
		*pointer = fill_pattern(end - size, size);
		return true;
	default:
		step = 0;
		return false;
	}
}

#endif
