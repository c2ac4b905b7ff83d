/* Loops that give a table each of its values. */
#ifndef UTRACE_TESTS_SWEEPS_H
#define UTRACE_TESTS_SWEEPS_H

#define FOR_EACH_BELOW(value, end) for (unsigned long value = 0; (value) < (end); (value)++)

/* No bit, each of the lowest COUNT bits alone, and then every bit of a word. */
#define FOR_EACH_FLAG(value, count)                                                                \
	for (unsigned long step = 0, value = 0; step < (count) + 2;                                \
	     (value) = step < (count) ? 1UL << step : ~0UL, step++)

#endif
