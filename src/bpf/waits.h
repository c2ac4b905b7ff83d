/* Where a call's time went and where it blocked, from the scheduler's records. */
#pragma once

#include "base/buffer.h"
#include "bpf/records.h"
#include "event/schedule.h"

/* One time that a thread was off its CPU. */
struct cpu_absence {
	uint64_t out_ns, woken_ns, in_ns; /* Moments, or 0 until they have come. */
	struct call_schedule names;       /* Only who ran in its place, and who woke it. */
};

/* All zero to begin with. */
struct call_waits {
	uint16_t serial; /* Of the call's entry. */
	uint64_t runq_ns, blocked_ns;
	struct cpu_absence current, longest;
	struct buffer current_frames, longest_frames; /* Addresses in the kernel. */
	uint64_t longest_sleep_ns;
	struct call_schedule schedule;
};

void call_waits_release(struct call_waits *waits);

/* Starts afresh, unless it is about that entry already: its sleeps may come before it. */
void call_waits_attend(struct call_waits *waits, uint16_t serial);
void call_waits_note_out(struct call_waits *waits, const struct ring_switch *out,
			 bool successor_is_traced);
void call_waits_note_wakeup(struct call_waits *waits, const struct ring_switch *wakeup,
			    enum waker_kind waker);
void call_waits_note_in(struct call_waits *waits, const struct ring_switch *in);

/* Since when it has been asleep, or 0. */
uint64_t call_waits_asleep_since(const struct call_waits *waits);
/* Those of the sleep that it is in, or else of its longest. */
struct bytes call_waits_frames(const struct call_waits *waits);
const struct call_schedule *call_waits_schedule(struct call_waits *waits, uint64_t wall_ns);
