#include "suppressed.h"

enum word {
	TYPE,
	SIZE,
	CONFIG,
	CONFIG_HIGH,
	SAMPLE_TYPE = 6,
	BITS = 10,
	BP_TYPE = 13
};

int main(void)
{
	uint32_t *full = patterned(160);
	uint32_t *attr = WORDS(36, 0, 144);

	forbid_call(SYS_perf_event_open);
	probe_begin();
	raw(SYS_perf_event_open, WORDS(2, 0, 8), -1, -1, -1, -1);
	raw(SYS_perf_event_open, WORDS(16, 1, 0, 9), 0, DIRTY(1), 0, 8);
	raw(SYS_perf_event_open, WORDS(16, 1, 144), 0, 0, -1, 0);
	raw(SYS_perf_event_open, WORDS(15, 1, 64), 0, 0, -1, 0);
	raw(SYS_perf_event_open, WORDS(12, 1, 64), 0, 0, -1, 0);
	raw(SYS_perf_event_open, WORDS(11, 1, 64), 0, 0, -1, 0);
	for (uint32_t size = 62; size <= 152; size += 3) {
		full[SIZE] = size;
		raw(SYS_perf_event_open, full, 0, 0, -1, 0);
	}
	for (uint32_t type = 0; type <= 6; type++) {
		for (uint32_t i = 0; i < 13; i++) {
			attr[TYPE] = type;
			attr[CONFIG] = type == 3 ? i * 0x10101 : i;
			attr[CONFIG_HIGH] = i == 1;
			attr[BP_TYPE] = i;
			attr[BITS] = 1U << (i + type * 3);
			raw(SYS_perf_event_open, attr, 0, 0, -1, 0);
		}
	}
	memset(full, 0xff, 160);
	raw(SYS_perf_event_open, full, 0, 0, -1, 0);
	probe_end();
	return 0;
}
