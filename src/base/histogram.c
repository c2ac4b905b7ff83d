#include "base/histogram.h"

#include "base/macros.h"
#include "base/memory.h"

#include <string.h>

/* Values share a bucket if this many of their leading bits agree. */
#define SIGNIFICANT_BITS 7

struct histogram_bucket {
	uint64_t middle;
	uint64_t count;
};

static uint64_t middle_of_bucket(uint64_t value)
{
	int dropped = 64 - __builtin_clzll(value | 1) - SIGNIFICANT_BITS;

	return dropped > 0 ? (value >> (dropped - 1) | 1) << (dropped - 1) : value;
}

static struct histogram_bucket *bucket_for(struct histogram *histogram, uint64_t middle)
{
	size_t low = 0;

	for (size_t high = histogram->bucket_count; low < high;) {
		size_t probe = (low + high) / 2;

		if (histogram->buckets[probe].middle == middle)
			return &histogram->buckets[probe];
		if (histogram->buckets[probe].middle < middle)
			low = probe + 1;
		else
			high = probe;
	}
	histogram->buckets = array_grow(histogram->buckets, histogram->bucket_count,
					&histogram->capacity, sizeof *histogram->buckets);

	struct histogram_bucket *bucket = &histogram->buckets[low];
	memmove(bucket + 1, bucket, (histogram->bucket_count++ - low) * sizeof *bucket);
	*bucket = (struct histogram_bucket){middle, 0};
	return bucket;
}

void histogram_add(struct histogram *histogram, uint64_t value)
{
	bucket_for(histogram, middle_of_bucket(value))->count++;
	histogram->min = histogram->count++ ? min_u64(histogram->min, value) : value;
	histogram->max = max_u64(histogram->max, value);
}

void histogram_release(struct histogram *histogram)
{
	free(histogram->buckets);
	*histogram = (struct histogram){0};
}

uint64_t histogram_percentile(const struct histogram *histogram, unsigned per_mille)
{
	uint64_t rank = (histogram->count * per_mille + 999) / 1000;
	const struct histogram_bucket *bucket = histogram->buckets;

	if (rank >= histogram->count)
		return histogram->max;
	for (; rank > bucket->count; bucket++)
		rank -= bucket->count;
	return min_u64(max_u64(bucket->middle, histogram->min), histogram->max);
}
