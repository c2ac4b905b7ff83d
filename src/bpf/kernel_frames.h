/* Names the kernel's frames. */
#pragma once

#include "base/map.h"
#include "bpf/loader.h"
#include "bpf/records.h"
#include "event/stack.h"
#include "symbols/frame_pool.h"

struct kernel_frames {
	struct loaded *loaded;
	struct frame_pool *pool; /* That of the run's other frames, or its own. */
	struct frame_pool own_pool;
	struct map by_address;
};

void kernel_frames_release(struct kernel_frames *frames);

/* Adds a pointer to each frame to LIST, from where the thread gave up its CPU outwards. */
void kernel_frames_add(struct kernel_frames *frames, struct bytes addresses, struct buffer *list);
/* By the frames of a RING_WAKEUP. */
enum waker_kind kernel_frames_waker(struct kernel_frames *frames, const struct ring_switch *wakeup);
