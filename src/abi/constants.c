#include "abi/constants.h"

#include <stddef.h>

const struct constant *constant_find(const struct constant_table *table, uint64_t value)
{
	const struct constant *constants = described_constants + table->first;
	uint32_t low = 0;
	uint32_t high = table->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (constants[middle].value < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low < table->count && constants[low].value == value ? &constants[low] : NULL;
}

const char *constant_name(const struct constant_table *table, uint64_t value)
{
	const struct constant *constant = constant_find(table, value);

	return constant ? described_name(constant->name) : NULL;
}
