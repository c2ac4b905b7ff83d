/* futex, its successors and robust lists. */
#include "value_loops.h"

#include <linux/futex.h>

#define SYS_FUTEX_WAKE 454
#define SYS_FUTEX_WAIT 455
#define SYS_FUTEX_REQUEUE 456

static void commands(long number)
{
	static const int modifiers[] = {0,     0x80,  0x100, 0x180, 0x200,
					0x280, 0x300, 0x400, 0x600, 0x680};
	void *timeout = fill_pattern(edge_alloc(16), 16);

	for (size_t i = 0; i < COUNT_OF(modifiers); i++)
		for (IN_RANGE(command, 0, 14))
			raw(number, BAD_POINTER, DIRTY(command | modifiers[i]), DIRTY(-2), timeout,
			    BAD_POINTER, DIRTY(-1));
	for (IN_RANGE(command, 0, 14))
		raw(number, NULL, command, 0, -2, NULL, 5);
	for (EACH_BIT(bit, 32)) {
		raw(number, NULL, bit, 1, NULL, NULL, 0);
		raw(number, NULL, FUTEX_WAKE_OP, 1, 2, NULL, bit);
	}
}

static void second_generation(void)
{
	struct futex_waitv *waiters = edge_alloc(130 * sizeof *waiters);

	for (EACH_BIT(bit, 32)) {
		raw(SYS_FUTEX_WAKE, NULL, bit, DIRTY(-2), DIRTY(bit));
		waiters[0].flags = (uint32_t)bit;
		raw(SYS_futex_waitv, waiters, 1, DIRTY(bit), NULL, DIRTY(1));
	}
	raw(SYS_FUTEX_WAKE, NULL, -1, 1, 0x83);
	for (EACH_POINTER(timeout, 16)) {
		raw(SYS_FUTEX_WAIT, timeout, -2, -1, DIRTY(0x82), timeout, DIRTY(0));
		raw(SYS_futex_waitv, NULL, 0, 0, timeout, -6);
	}
	raw(SYS_FUTEX_WAIT, NULL, 0, UINT32_MAX, 2, NULL, -6);
	for (EACH_POINTER(pair, 2 * sizeof *waiters)) {
		raw(SYS_FUTEX_REQUEUE, pair, DIRTY(1), DIRTY(-2), DIRTY(-3));
		raw(SYS_futex_waitv, pair, DIRTY(2), 0, NULL, 0);
	}
	raw(SYS_futex_waitv, waiters, 0, 0, NULL, 0);
	for (IN_RANGE(count, 128, 130))
		raw(SYS_futex_waitv, waiters, count, 0, NULL, 0);
}

int main(void)
{
	REQUIRE_INJECTED(raw(SYS_set_robust_list, NULL, 1));
	probe_begin();
	commands(SYS_futex);
#ifdef SYS_futex_time64
	commands(SYS_futex_time64);
#endif
	second_generation();
	for (EACH_POINTER(word, sizeof(long))) {
		raw(SYS_set_robust_list, word, -2);
		raw(SYS_get_robust_list, DIRTY(-2), word, word);
	}
	probe_end();
	return 0;
}
