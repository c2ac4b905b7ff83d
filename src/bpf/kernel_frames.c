#include "bpf/kernel_frames.h"

#include <stdlib.h>

void kernel_frames_release(struct kernel_frames *frames)
{
	map_release(&frames->by_address, NULL);
	frame_pool_release(&frames->own_pool);
}

/* The frame has no address, which would tell a reader of the trace where the kernel is loaded. */
static const struct frame *frame_at(struct kernel_frames *frames, uint64_t address)
{
	const struct frame *known = map_get(&frames->by_address, address);

	if (known)
		return known;

	known = frame_pool_kernel(frames->pool, loaded_kernel_symbol(frames->loaded, address));
	map_put(&frames->by_address, address, (void *)known);
	return known;
}

static bool mentions(const struct frame *frame, const char *word)
{
	return frame->symbol && strstr(frame->symbol, word);
}

void kernel_frames_add(struct kernel_frames *frames, struct bytes addresses, struct buffer *list)
{
	const uint64_t *next = (const uint64_t *)addresses.data;
	bool is_in_hook = true;

	for (size_t i = 0; i < addresses.length / sizeof *next; i++) {
		const struct frame *frame = frame_at(frames, next[i]);

		is_in_hook &= !frame->symbol || mentions(frame, "bpf_") || mentions(frame, "trace");
		if (!is_in_hook)
			buffer_add(list, &frame, sizeof(const struct frame *));
	}
}

/* These are the names of the entries of interrupts, and of the functions that run timers. */
enum waker_kind kernel_frames_waker(struct kernel_frames *frames, const struct ring_switch *wakeup)
{
	for (unsigned i = 0; i < wakeup->frame_count; i++) {
		const struct frame *frame = frame_at(frames, wakeup->frames[i]);

		if (mentions(frame, "hrtimer_run_queues") || mentions(frame, "hrtimer_wakeup") ||
		    mentions(frame, "call_timer_fn"))
			return WAKER_TIMER;
		if (mentions(frame, "sysvec_") || mentions(frame, "softirq") ||
		    (mentions(frame, "_interrupt") && !mentions(frame, "_interruptible")))
			return WAKER_INTERRUPT;
	}
	if (wakeup->other_is_idle)
		return WAKER_INTERRUPT;
	return wakeup->frame_count ? WAKER_THREAD : WAKER_UNKNOWN;
}
