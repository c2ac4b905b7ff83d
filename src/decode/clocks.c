/* Clock ids, and the results of the calls that read clocks. */
#include "generated/time.h"

#include <time.h>

/* As the kernel's macros that make such an id. */
static void emit_dynamic_clock(struct decoder *d, int32_t clock)
{
	int32_t owner = ~(clock >> 3);
	bool is_thread = clock & K_CPUCLOCK_PERTHREAD_MASK;
	unsigned kind = clock & K_CPUCLOCK_CLOCK_MASK;

	if (kind == K_CLOCKFD && !is_thread) {
		emit_begin_labeled(d->out, GROUP_MACRO, "FD_TO_CLOCKID");
		emit_key(d->out, "fd");
		emit_signed(d->out, owner);
	} else {
		emit_begin_labeled(d->out, GROUP_MACRO,
				   is_thread ? "MAKE_THREAD_CPUCLOCK" : "MAKE_PROCESS_CPUCLOCK");
		emit_key(d->out, is_thread ? "tid" : "pid");
		emit_signed(d->out, owner);
		emit_key(d->out, "clock");
		emit_constant(d->out, TABLE(d, cpu_clock_kind), kind);
	}
	emit_end(d->out);
}

void decode_any_clock(struct decoder *d, uint64_t clock)
{
	if ((int64_t)clock >= 0) {
		emit_constant(d->out, TABLE(d, clock_id), clock);
	} else if (emit_begin_symbolic(d->out, clock, NUMBER_SIGNED)) {
		emit_dynamic_clock(d, (int32_t)clock);
		emit_end_symbolic(d->out);
	}
}

void decode_clock_state(struct decoder *d)
{
	const char *name = constant_name(TABLE(d, clock_state), (uint64_t)d->call->result);

	if (!name)
		return;
	emit_unlabeled_key(d->out, "state");
	emit_symbol(d->out, name);
}

void decode_result_date(struct decoder *d)
{
	time_t moment = d->call->result;
	char text[sizeof "-2147483648-12-31T23:59:59+0000"];
	struct tm date;

	if (!moment || !localtime_r(&moment, &date) || !strftime(text, sizeof text, "%FT%T%z", &date))
		return;
	emit_unlabeled_key(d->out, "date");
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, text);
	emit_end(d->out);
}
