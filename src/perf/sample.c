#include "perf/sample.h"

bool perf_sample_parse(const struct perf_event_attr *attr, struct bytes body,
		       struct perf_sample *sample)
{
	/* The first word is the time. */
	const uint64_t *word = (const uint64_t *)(const void *)body.data + 1;

	*sample = (struct perf_sample){0};
	if (attr->sample_type & PERF_SAMPLE_ADDR)
		sample->address = *word++;
	if (*word == PERF_SAMPLE_REGS_ABI_NONE)
		return false;
	sample->is_32_bit = *word++ == PERF_SAMPLE_REGS_ABI_32;
	sample->registers = word;
	word += __builtin_popcountll(attr->sample_regs_user);

	/* The room for the copy comes first, and how much of it is filled comes last. */
	uint64_t room = attr->sample_type & PERF_SAMPLE_STACK_USER ? *word++ : 0;
	if (room)
		sample->stack = (struct bytes){(const uint8_t *)word, word[room / sizeof *word]};
	return true;
}
