#include "unit.h"

#include "base/buffer.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

TEST(numbers_are_formatted_as_printf_does)
{
	for (unsigned shift = 0; shift < 64; shift++) {
		for (uint64_t below = 0; below < 2; below++) {
			uint64_t value = (UINT64_C(1) << shift) - below;
			AUTO_BUFFER struct buffer text = {0};
			char expected[128];

			buffer_add_unsigned(&text, value);
			buffer_add_char(&text, ' ');
			buffer_add_signed(&text, (int64_t)(0 - value));
			buffer_add_char(&text, ' ');
			buffer_add_digits(&text, value, 16, 4, '0');
			buffer_add_digits(&text, value, 8, 30, ' ');
			snprintf(expected, sizeof expected,
				 "%" PRIu64 " %" PRId64 " %04" PRIx64 "%30" PRIo64, value,
				 (int64_t)(0 - value), value, value);
			ck_assert_str_eq(buffer_string(&text), expected);
		}
	}
}

TEST(map_agrees_with_an_array)
{
	static char slots[512];
	void *expected[512] = {0};
	struct map map = {0};
	unsigned seed = 1;

	for (int step = 0; step < 5000; step++) {
		uint64_t key = rand_r(&seed) % 512;

		if (rand_r(&seed) % 2) {
			expected[key] = &slots[key];
			map_put(&map, key, &slots[key]);
		} else {
			ck_assert_ptr_eq(map_remove(&map, key), expected[key]);
			expected[key] = NULL;
		}
	}
	size_t count = 0;
	for (uint64_t key = 0; key < 512; key++) {
		ck_assert_ptr_eq(map_get(&map, key), expected[key]);
		count += expected[key] != NULL;
	}
	ck_assert_uint_eq(map.count, count);
	MAP_FOR_EACH(&map, char, slot)
		count -= expected[slot - slots] == slot;
	ck_assert_uint_eq(count, 0);
	map_release(&map, NULL);
}
