/* With an argument, the calls that strace shows differently. */
#include "suppressed.h"

enum opcode {
	FILES_UPDATE = 6,
	PROBE = 8,
	RESTRICTIONS = 11,
	FILES2 = 13,
	FILES_UPDATE2,
	MAX_WORKERS = 19,
	RING_FDS,
	SYNC_CANCEL = 24,
	NAPI = 27,
	CLONE_BUFFERS = 30,
	SEND_MSG_RING,
	QUERY = 35,
	ZCRX_CTRL,
	OPCODE_COUNT = 39,
};

static void enroll(unsigned opcode, const void *argument, unsigned count)
{
	raw(SYS_io_uring_register, 0, opcode, argument, count);
}

static void setup_and_enter(void)
{
	void *signals = WORDS(2, 2);
	void *wait = WORDS(6, ADDRESS(signals), 0, 8, 50, ADDRESS(WORDS(4, 1, 0, 2)));

	raw(SYS_io_uring_setup, 8, patterned(120));
	raw(SYS_io_uring_setup, DIRTY(8), WORDS(30, 8, 16, -1, 0, 0, -1));
	raw(SYS_io_uring_setup, 8, patterned(119));
	raw(SYS_io_uring_enter, 0, 1, 2, 0xa7, signals, 8);
	raw(SYS_io_uring_enter, 0, 1, 2, 0x08, wait, 24);
	raw(SYS_io_uring_enter, 0, 1, 2, 0x40, 64, 8);
}

static void every_opcode(void)
{
	uint32_t *pattern = patterned(128);
	void *zeros = edge_alloc(128);

	for (unsigned opcode = 0; opcode < OPCODE_COUNT; opcode++) {
		/* Not the flags that make a descriptor an index. */
		pattern[1] &= ~1U;
		pattern[3] &= ~8U;
		for (unsigned count = 0; count < 3; count++)
			enroll(opcode, pattern, count);
		enroll(opcode, zeros, 1);
		enroll(opcode, pattern, opcode == MAX_WORKERS ? 32 : 40);
		enroll(opcode | 1U << 31, BAD_POINTER, 1);
	}
	for (unsigned op = 0; op < 66; op++) {
		*(uint8_t *)pattern = (uint8_t)op;
		enroll(SEND_MSG_RING, pattern, 1);
	}
}

static void nested_arguments(void)
{
	uint32_t fds = ADDRESS(WORDS(3, 0, -1, -2));
	uint32_t tags = ADDRESS(WORDS(6, 1, 0, 2, 0, 3));
	uint32_t data = ADDRESS(patterned(48));
	void *queries = NULL;

	enroll(FILES_UPDATE, WORDS(4, 1, 0, fds), 3);
	enroll(FILES2, WORDS(8, 3, 1, 0, 0, fds, 0, tags), 32);
	enroll(FILES_UPDATE2, WORDS(8, 1, 0, fds, 0, tags, 0, 3), 32);
	enroll(PROBE, WORDS(6, 0x0201, 0, 0, 0, 0x10001), 1);
	enroll(MAX_WORKERS, WORDS(2, 4, 8), 2);
	enroll(RING_FDS, WORDS(4, -1), 1);
	enroll(SEND_MSG_RING, WORDS(16, 22, [12] = data, 0, 1), 1);
	for (uint32_t op = 0; op < 5; op++) {
		enroll(RESTRICTIONS, WORDS(4, 0x30000 | op), 1);
		enroll(NAPI, WORDS(4, 0, op << 8, 1), 1);
		enroll(ZCRX_CTRL, WORDS(18, 1, op, [6] = 1, 2), 1);
		enroll(QUERY, WORDS(10, 0, 0, data, 0, op, 48), 0);
	}
	for (int i = 0; i < 7; i++)
		queries = WORDS(10, ADDRESS(queries));
	enroll(QUERY, queries, 0);
}

static void differences(void)
{
	uint32_t *endless = WORDS(10, 0);

	raw(SYS_io_uring_enter, 0, 1, 0, 0x10, NULL, 8);
	enroll(SYNC_CANCEL, WORDS(16, [3] = 8), 1);
	enroll(CLONE_BUFFERS, WORDS(8, 0, 1), 1);
	endless[0] = ADDRESS(endless);
	enroll(QUERY, endless, 0);
}

int main(int argc, char **argv)
{
	(void)argv;
	forbid_call(SYS_io_uring_setup);
	forbid_call(SYS_io_uring_enter);
	forbid_call(SYS_io_uring_register);
	probe_begin();
	if (argc > 1) {
		differences();
	} else {
		setup_and_enter();
		every_opcode();
		nested_arguments();
	}
	probe_end();
	return 0;
}
