/* The results of the calls that read clocks. */
#include "generated/time.h"

#include <time.h>

/* In d->saved: the clock's state is named only after a struct that could be read. */
enum {
	HAS_TIMEX
};

void decode_timex(struct decoder *d, struct bytes bytes)
{
	d->saved[HAS_TIMEX] = true;
	decode_in_place(d, bytes.length == SIZE(d, timex) ? TYPE(d, timex) : TYPE(d, timex64),
			bytes);
}

void decode_clock_state(struct decoder *d)
{
	const char *name = constant_name(TABLE(d, clock_state), (uint64_t)d->call->result);

	if (!name || !d->saved[HAS_TIMEX])
		return;
	emit_unlabeled_key(d->out, "state");
	emit_symbol(d->out, name);
}

void decode_result_date(struct decoder *d)
{
	time_t moment = d->call->result;
	char text[sizeof "-2147483648-12-31T23:59:59+0000"];
	struct tm date;

	if (!moment || !localtime_r(&moment, &date) ||
	    !strftime(text, sizeof text, "%FT%T%z", &date))
		return;
	emit_unlabeled_key(d->out, "date");
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, text);
	emit_end(d->out);
}
