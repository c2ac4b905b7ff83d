#include "perf/call_meter.h"

#include "base/macros.h"

static uint64_t less_or_zero(uint64_t value, uint64_t less)
{
	return value - min_u64(value, less);
}

/* Takes up to WANTED_NS out of what is left, so that no leg's parts exceed it. */
static uint64_t take(uint64_t *left_ns, uint64_t wanted_ns)
{
	uint64_t taken_ns = min_u64(wanted_ns, *left_ns);

	*left_ns -= taken_ns;
	return taken_ns;
}

/* Returns how long the state before it has lasted. */
static uint64_t enter_state(struct leg *leg, enum leg_state state, uint64_t time_ns)
{
	uint64_t length_ns = less_or_zero(time_ns, leg->since_ns);

	leg->state = state;
	leg->since_ns += length_ns;
	return length_ns;
}

void meter_begin_call(struct call_meter *meter)
{
	*meter = (struct call_meter){0};
}

void meter_begin_leg(struct call_meter *meter, uint64_t resumed_ns)
{
	meter->leg = (struct leg){
		.state = LEG_RESUMED, .resumed_ns = resumed_ns, .since_ns = resumed_ns};
}

void meter_switch_out(struct call_meter *meter, uint64_t time_ns, bool preempted)
{
	struct leg *leg = &meter->leg;

	if (leg->state != LEG_ON_CPU)
		return;
	leg->cpu_ns += enter_state(leg, LEG_OFF_CPU, time_ns);
	leg->preempted = preempted;
	leg->current = (struct absence){0};
}

void meter_note_successor(struct call_meter *meter, uint64_t time_ns, pid_t successor)
{
	struct leg *leg = &meter->leg;

	if (leg->state != LEG_OFF_CPU || leg->current.successor)
		return;
	leg->current.successor = successor;
	leg->current.to_successor_ns = less_or_zero(time_ns, leg->since_ns);
}

void meter_switch_in(struct call_meter *meter, uint64_t time_ns, bool all_were_watched)
{
	struct leg *leg = &meter->leg;

	if (leg->state == LEG_RESUMED && time_ns > leg->resumed_ns) {
		leg->start_delay_ns = enter_state(leg, LEG_ON_CPU, time_ns);
	} else if (leg->state == LEG_OFF_CPU) {
		leg->current.length_ns = enter_state(leg, LEG_ON_CPU, time_ns);
		leg->current.all_were_watched = all_were_watched;
		*(leg->preempted ? &leg->preempted_ns : &leg->asleep_ns) += leg->current.length_ns;
		if (leg->current.length_ns > leg->longest.length_ns)
			leg->longest = leg->current;
	}
}

static void keep_if_longest(struct call_schedule *schedule, const struct absence *absence)
{
	if (absence->length_ns <= schedule->back_ns)
		return;
	schedule->back_ns = absence->length_ns;
	schedule->successor = absence->successor;
	schedule->to_successor_ns = absence->to_successor_ns;
	if (absence->successor)
		schedule->successor_kind = SUCCESSOR_TRACED;
	else
		schedule->successor_kind =
			absence->all_were_watched ? SUCCESSOR_UNTRACED : SUCCESSOR_UNKNOWN;
}

void meter_end_leg(struct call_meter *meter, uint64_t seen_ns, uint64_t runq_ns)
{
	struct leg *leg = &meter->leg;
	struct call_schedule *schedule = &meter->schedule;
	uint64_t left_ns = less_or_zero(seen_ns, leg->resumed_ns);
	uint64_t woken_ns = min_u64(less_or_zero(runq_ns, leg->start_delay_ns + leg->preempted_ns),
				    leg->asleep_ns);

	/* We can hear of a stop before the thread has left the CPU. */
	meter_switch_out(meter, seen_ns, false);
	leg->state = LEG_OVER;
	schedule->blocked_ns += take(&left_ns, leg->asleep_ns - woken_ns);
	schedule->runq_ns += take(&left_ns, leg->preempted_ns + woken_ns);
	schedule->cpu_ns += take(&left_ns, leg->cpu_ns);
	keep_if_longest(schedule, &leg->longest);
}

void meter_end_unwatched_leg(struct call_meter *meter, uint64_t seen_ns,
			     const struct schedstat *spent)
{
	struct call_schedule *schedule = &meter->schedule;
	uint64_t left_ns = less_or_zero(seen_ns, meter->leg.resumed_ns);

	meter->leg.state = LEG_OVER;
	schedule->cpu_ns += take(&left_ns, spent->cpu_ns);
	/* In one turn it ran from stop to stop, and waited only for us. */
	if (spent->turns <= 1)
		return;
	schedule->runq_ns += take(&left_ns, spent->runq_ns);
	schedule->blocked_ns += left_ns;
	meter->misses_switches = true;
}

const struct call_schedule *meter_end_call(struct call_meter *meter, uint64_t wall_ns)
{
	struct call_schedule *schedule = &meter->schedule;

	schedule->tracer_ns = wall_ns - schedule->cpu_ns - schedule->runq_ns - schedule->blocked_ns;
	if (meter->misses_switches) {
		schedule->successor_kind = SUCCESSOR_UNWATCHED;
		schedule->successor = 0;
		schedule->to_successor_ns = schedule->back_ns = 0;
	}
	return schedule;
}
