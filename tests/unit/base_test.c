#include "unit.h"

#include "base/buffer.h"
#include "base/map.h"
#include "proc/descriptors.h"

#include "base/duration.h"
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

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

/* A mask of descriptors 0 to 7. It takes a child, because libcheck needs its own. */
static int left_open_but(int kept, bool has_close_range)
{
	int status = 0;
	pid_t child = fork();

	if (child == 0) {
		scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
		int null = open("/dev/null", O_RDONLY);

		seccomp_rule_add(filter, SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(close_range), 0);
		if (!has_close_range && seccomp_load(filter) < 0)
			_exit(0);
		for (int fd = 0; fd < 8; fd++)
			dup2(null, fd);
		close_all_but(kept);
		for (int fd = 0; fd < 8; fd++)
			status |= (fcntl(fd, F_GETFD) >= 0) << fd;
		_exit(status);
	}
	ck_assert_int_eq(waitpid(child, &status, 0), child);
	return WEXITSTATUS(status);
}

TEST(all_descriptors_but_the_kept_and_the_standard_are_closed)
{
	for (int kept = -1; kept < 8; kept++) {
		int expected = 7 | (kept < 0 ? 0 : 1 << kept);

		ck_assert_int_eq(left_open_but(kept, true), expected);
		ck_assert_int_eq(left_open_but(kept, false), expected);
	}
}

TEST(times_are_read_as_people_type_them)
{
	static const struct {
		const char *text;
		uint64_t ns; /* 0 for a refusal. */
	} cases[] = {
		{"5 ms", 5000000},
		{"5MS", 5000000},
		{" 5ms ", 5000000},
		{"5sec", 5000000000},
		{"2 Seconds", 2000000000},
		{"1m30s", 90000000000},
		{"1h 1min", 3660000000000},
		{"250µs", 250000},
		{"1.5", 1500},
		{"1e3ns", 1000},
		{"1m30", 0},
		{"1,5s", 0},
		{"ms", 0},
		{"", 0},
		{"-1s", 0},
		{"1s-1s", 0},
		{"nan", 0},
		{"1e30s", 0},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
		uint64_t ns = 0;

		ck_assert_msg(parse_duration(cases[i].text, &ns) == (cases[i].ns != 0), "%s",
			      cases[i].text);
		ck_assert_uint_eq(ns, cases[i].ns);
	}
}
