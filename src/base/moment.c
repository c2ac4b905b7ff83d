#include "base/moment.h"

#include "base/clock.h"
#include "base/duration.h"
#include "base/macros.h"

#include <string.h>

#define SECONDS_PER_DAY 86400

/* Takes HH:MM, with seconds and their fraction if there are any. */
static bool parse_time_of_day(const char *text, uint64_t *ns)
{
	struct tm time = {0};
	const char *rest = strptime(text, "%H:%M", &time);

	*ns = 0;
	if (!rest || (*rest && (*rest != ':' || !parse_period(rest + 1, NS_PER_SECOND, ns))) ||
	    *ns >= 61 * NS_PER_SECOND)
		return false;
	*ns += (uint64_t)(time.tm_hour * 3600 + time.tm_min * 60) * NS_PER_SECOND;
	return true;
}

/* By the local clock, which can jump in the middle of a day. */
static uint64_t on_day(struct tm day, uint64_t ns_of_day)
{
	int seconds = (int)(ns_of_day / NS_PER_SECOND);

	day.tm_hour = seconds / 3600;
	day.tm_min = seconds / 60 % 60;
	day.tm_sec = seconds % 60;
	day.tm_isdst = -1;

	time_t since_epoch = mktime(&day);
	return since_epoch < 0 ? 0
			       : (uint64_t)since_epoch * NS_PER_SECOND + ns_of_day % NS_PER_SECOND;
}

bool moment_parse(const char *text, struct moment *moment)
{
	struct tm day = {0};
	const char *rest = strptime(text, "%F", &day);

	moment->kind = MOMENT_SINCE_EPOCH;
	if (*text == '@')
		return parse_period(text + 1, NS_PER_SECOND, &moment->ns);
	if (rest) {
		bool is_valid =
			parse_time_of_day(*rest ? rest + strspn(rest, "Tt") : "0:0", &moment->ns);

		moment->ns = on_day(day, moment->ns);
		return is_valid;
	}
	if (strchr(text, ':')) {
		moment->kind = MOMENT_OF_DAY;
		return parse_time_of_day(text, &moment->ns);
	}
	if (!parse_period(text, NS_PER_SECOND, &moment->ns))
		return false;
	/* A stamp of -ttt. No run lasts for thirty years. */
	if (moment->ns < 30 * UINT64_C(365) * SECONDS_PER_DAY * NS_PER_SECOND)
		moment->kind = MOMENT_FROM_START;
	return true;
}

uint64_t moment_offset(struct moment moment, uint64_t start_realtime_ns)
{
	time_t start = (time_t)(start_realtime_ns / NS_PER_SECOND);
	uint64_t ns = moment.ns;
	struct tm day = {0};

	if (moment.kind <= MOMENT_FROM_START)
		return ns;
	if (moment.kind == MOMENT_OF_DAY) {
		localtime_r(&start, &day);
		day.tm_mday +=
			on_day(day, ns) + SECONDS_PER_DAY / 2 * NS_PER_SECOND < start_realtime_ns;
		ns = on_day(day, ns);
	}
	return ns - min_u64(ns, start_realtime_ns);
}
