#include "unwind/collapse.h"

#define PERIOD_LIMIT 64
#define LEAST_REPEATS 3

static const struct frame *omission(struct frame_pool *pool, size_t period, size_t count)
{
	return frame_pool_get(
		pool, &(struct frame){.module = frame_pool_text(pool, "[recursion]", SIZE_MAX),
				      .kind = FRAME_OMISSION,
				      .offset = count,
				      .symbol_offset = period});
}

static bool is_native_inline(const struct frame *frame)
{
	return frame->inlined && frame->kind == FRAME_NATIVE;
}

static size_t count_frames(const struct frame_list *list)
{
	size_t count = 0;

	for (size_t i = 0; i < list->count; i++)
		count += !is_native_inline(list->frames[i]);
	return count;
}

/* How many more times the PERIOD frames at START follow themselves. */
static size_t count_repeats(const struct frame_list *list, size_t start, size_t period)
{
	size_t end = start + period;

	while (end < list->count && list->frames[end] == list->frames[end - period])
		end++;
	return (end - start) / period - 1;
}

static void collapse_cycles(struct frame_list *list, struct frame_pool *pool)
{
	size_t kept = 0;

	for (size_t start = 0; start < list->count;) {
		size_t best = 1, best_repeats = 0;

		/* An inlined frame must stay with the one that holds it. */
		for (size_t period = 1; period <= PERIOD_LIMIT && start + period < list->count;
		     period++) {
			size_t repeats = is_native_inline(list->frames[start + period - 1])
						 ? 0
						 : count_repeats(list, start, period);

			if (repeats >= LEAST_REPEATS && repeats * period > best_repeats * best) {
				best = period;
				best_repeats = repeats;
			}
		}
		memmove(list->frames + kept, list->frames + start,
			best * sizeof(const struct frame *));
		kept += best;
		start += best * (1 + best_repeats);
		if (best_repeats)
			list->frames[kept++] = omission(pool, best, best * best_repeats);
	}
	list->count = kept;
}

static void leave_out_middle(struct frame_list *list, uint32_t limit, struct frame_pool *pool)
{
	size_t start = limit / 2, end = list->count - limit / 2, left_out = 0;

	while (start && is_native_inline(list->frames[start - 1]))
		start--;
	for (size_t i = start; i < end; i++)
		left_out += list->frames[i]->kind == FRAME_OMISSION ? list->frames[i]->offset : 1;
	list->frames[start++] = omission(pool, 0, left_out);
	memmove(list->frames + start, list->frames + end,
		(list->count - end) * sizeof(const struct frame *));
	list->count -= end - start;
}

void collapse_frames(struct frame_list *list, uint32_t limit, struct frame_pool *pool)
{
	if (list->count <= limit || count_frames(list) <= limit)
		return;
	collapse_cycles(list, pool);
	if (count_frames(list) > limit)
		leave_out_middle(list, limit, pool);
}
