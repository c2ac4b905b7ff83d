#ifndef UTRACE_TESTS_UNIT_H
#define UTRACE_TESTS_UNIT_H

#include <check.h>

void unit_register(const char *file, const TTest *test);

/* Defines a libcheck test that registers itself, so that none can be left out of a list. */
#define TEST(name)                                                                                 \
	static void name##_body(void);                                                             \
	START_TEST(name)                                                                           \
	{                                                                                          \
		name##_body();                                                                     \
	}                                                                                          \
	END_TEST                                                                                   \
	__attribute__((constructor)) static void name##_register(void)                             \
	{                                                                                          \
		unit_register(__FILE__, name);                                                     \
	}                                                                                          \
	static void name##_body(void)

#endif
