#include "bpf/waits.h"
#include "base/macros.h"

void call_waits_release(struct call_waits *waits)
{
	buffer_release(&waits->current_frames);
	buffer_release(&waits->longest_frames);
}

void call_waits_attend(struct call_waits *waits, uint16_t serial)
{
	if (waits->serial == serial)
		return;
	waits->serial = serial;
	waits->runq_ns = waits->blocked_ns = waits->longest_sleep_ns = 0;
	waits->current = waits->longest = (struct cpu_absence){0};
	waits->current_frames.length = waits->longest_frames.length = 0;
}

static void copy_name(char name[SCHEDULE_NAME_SIZE], const struct ring_switch *record)
{
	memcpy(name, record->other_name, SCHEDULE_NAME_SIZE - 1);
}

void call_waits_note_out(struct call_waits *waits, const struct ring_switch *out,
			 bool successor_is_traced)
{
	struct call_schedule *names = &waits->current.names;

	waits->current = (struct cpu_absence){.out_ns = out->head.time_ns};
	if (out->head.flags & RING_PREEMPTED)
		waits->current.woken_ns = out->head.time_ns;
	waits->current_frames.length = 0;
	buffer_add(&waits->current_frames, out->frames, out->frame_count * sizeof *out->frames);
	if (out->head.flags & RING_ADOPTED) {
		names->successor_kind = SUCCESSOR_UNKNOWN;
	} else if (out->other_is_idle) {
		names->successor_kind = SUCCESSOR_IDLE;
	} else {
		names->successor_kind = successor_is_traced ? SUCCESSOR_TRACED : SUCCESSOR_UNTRACED;
		names->successor = out->other_tid;
		copy_name(names->successor_name, out);
	}
}

/* One that comes before the thread is quite off its CPU ends no sleep. */
void call_waits_note_wakeup(struct call_waits *waits, const struct ring_switch *wakeup,
			    enum waker_kind waker)
{
	struct cpu_absence *current = &waits->current;

	if (!current->out_ns || current->woken_ns)
		return;
	current->woken_ns = max_u64(wakeup->head.time_ns, current->out_ns);
	current->names.waker_kind = waker;
	if (waker == WAKER_THREAD) {
		current->names.waker = wakeup->other_tid;
		copy_name(current->names.waker_name, wakeup);
	}
}

static uint64_t length_of(const struct cpu_absence *absence)
{
	return absence->in_ns - absence->out_ns;
}

void call_waits_note_in(struct call_waits *waits, const struct ring_switch *in)
{
	struct cpu_absence *current = &waits->current;

	if (!current->out_ns)
		return;
	current->in_ns = max_u64(in->head.time_ns, max_u64(current->out_ns, current->woken_ns));

	uint64_t woken_ns = current->woken_ns ? current->woken_ns : current->out_ns;

	waits->blocked_ns += woken_ns - current->out_ns;
	waits->runq_ns += current->in_ns - woken_ns;
	if (length_of(current) >= length_of(&waits->longest))
		waits->longest = *current;
	if (waits->current_frames.length && length_of(current) >= waits->longest_sleep_ns) {
		waits->longest_sleep_ns = length_of(current);
		SWAP(waits->current_frames, waits->longest_frames);
	}
	*current = (struct cpu_absence){0};
	waits->current_frames.length = 0;
}

uint64_t call_waits_asleep_since(const struct call_waits *waits)
{
	return waits->current_frames.length ? waits->current.out_ns : 0;
}

struct bytes call_waits_frames(const struct call_waits *waits)
{
	return buffer_bytes(waits->current_frames.length ? &waits->current_frames
							 : &waits->longest_frames);
}

const struct call_schedule *call_waits_schedule(struct call_waits *waits, uint64_t wall_ns)
{
	struct call_schedule *schedule = &waits->schedule;

	*schedule = waits->longest.names;
	schedule->back_ns = length_of(&waits->longest);
	schedule->blocked_ns = min_u64(waits->blocked_ns, wall_ns);
	schedule->runq_ns = min_u64(waits->runq_ns, wall_ns - schedule->blocked_ns);
	schedule->cpu_ns = wall_ns - schedule->blocked_ns - schedule->runq_ns;
	return schedule;
}
