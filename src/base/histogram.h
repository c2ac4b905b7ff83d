/* Percentiles of any number of values, in at most 64 KiB. All zero is an empty one. */
#pragma once

#include <stddef.h>
#include <stdint.h>

struct histogram {
	struct histogram_bucket *buckets; /* Those in use, in order. */
	size_t bucket_count, capacity;
	uint64_t count, min, max;
};

void histogram_add(struct histogram *histogram, uint64_t value);
void histogram_release(struct histogram *histogram);

/*
 * The least value that PER_MILLE thousandths of them do not exceed, to within 1/128 of it. 0 if
 * there are none.
 */
uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille);
