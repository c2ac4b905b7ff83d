#include "decode/values.h"

#include <stdlib.h>
#include <time.h>

/* USER_HZ, which is the same in every ABI. */
#define TICKS_PER_SECOND 100

static void emit_part(struct emitter *out, const char *before, int value)
{
	emit_decoration(out, before);
	emit_padded(out, (uint64_t)value, NUMBER_UNSIGNED, 2);
}

void emit_date_note(struct decoder *d, int64_t seconds, uint64_t fraction, unsigned digits)
{
	struct emitter *out = d->out;
	time_t moment = seconds;
	uint64_t whole = 1;
	struct tm date;

	for (unsigned i = 0; i < digits; i++)
		whole *= 10;
	if ((!seconds && !fraction) || fraction >= whole || !localtime_r(&moment, &date))
		return;

	int offset_minutes = abs((int)date.tm_gmtoff) / 60;
	emit_begin(out, GROUP_NOTE);
	emit_signed(out, (int64_t)date.tm_year + 1900);
	emit_part(out, "-", date.tm_mon + 1);
	emit_part(out, "-", date.tm_mday);
	emit_part(out, "T", date.tm_hour);
	emit_part(out, ":", date.tm_min);
	emit_part(out, ":", date.tm_sec);
	if (fraction) {
		emit_decoration(out, ".");
		emit_padded(out, fraction, NUMBER_UNSIGNED, digits);
	}
	emit_part(out, date.tm_gmtoff < 0 ? "-" : "+", offset_minutes / 60);
	emit_part(out, "", offset_minutes % 60);
	emit_end(out);
}

void decode_date(struct decoder *d, uint64_t seconds, uint64_t fraction, uint64_t digits)
{
	emit_signed(d->out, (int64_t)seconds);
	emit_date_note(d, (int64_t)seconds, fraction, (unsigned)digits);
}

void decode_clock_ticks(struct decoder *d, uint64_t ticks)
{
	emit_unsigned(d->out, ticks);
	if (!ticks || emit_constant_style(d->out) == CONSTANTS_RAW)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_unsigned(d->out, ticks / TICKS_PER_SECOND);
	emit_part(d->out, ".", (int)(ticks % TICKS_PER_SECOND));
	emit_decoration(d->out, " s");
	emit_end(d->out);
}
