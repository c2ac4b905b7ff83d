#include "perf/sampling.h"
#include "base/diagnostics.h"
#include "cli/feature.h"
#include "report/summary/summary.h"
#include <stdlib.h>

/* Not a round number, so as not to keep step with a program's own timers. */
#define DEFAULT_SAMPLE_RATE 999
/* The kernel's timer goes no faster. */
#define HIGHEST_SAMPLE_RATE 100000

enum fault_kinds {
	MINOR_FAULTS = 1 << 0,
	MAJOR_FAULTS = 1 << 1,
	ALL_FAULTS = MINOR_FAULTS | MAJOR_FAULTS,
};

static void set_faults(struct settings *settings, const struct given *given)
{
	static const struct named_bits choices[] = {
		{"major", MAJOR_FAULTS}, {"minor", MINOR_FAULTS}, {"all", ALL_FAULTS}, {NULL, 0}};
	unsigned kinds = choice_from(given, choices, ALL_FAULTS);

	settings->selection.minor_faults = kinds & MINOR_FAULTS;
	settings->selection.major_faults = kinds & MAJOR_FAULTS;
}

static uint32_t rate_from(const struct given *given)
{
	static const struct named_bits units[] = {
		{"", 1}, {"hz", 1}, {"k", 1000}, {"khz", 1000}, {NULL, 0}};
	char *unit;
	double rate = strtod(given->value, &unit);

	rate *= (double)named_bits_find(units, unit + strspn(unit, " "));
	if (*given->value == '-' || !(rate >= 1 && rate <= HIGHEST_SAMPLE_RATE) ||
	    rate > (uint32_t)rate) {
		advise("a whole rate from 1 to %d, such as 99, 99Hz or 2kHz", HIGHEST_SAMPLE_RATE);
		die_invalid(given);
	}
	return (uint32_t)rate;
}

static void set_sample(struct settings *settings, const struct given *given)
{
	settings->selection.samples = true;
	settings->run.perf.sample_rate = given->value ? rate_from(given) : 0;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Page faults and CPU samples"),
	{0, "page-faults", "KIND", DOES(set_faults), OUR_OWN | VALUE_OPTIONAL, NULL,
	 "show page faults: major, minor or all (the default)"},
	{0, "sample", "HZ", DOES(set_sample), OUR_OWN | VALUE_OPTIONAL, NULL,
	 "sample running threads HZ times a second (999); with\n"
	 "--flamegraph, shows computing beside waiting"},
	{0},
};
/* clang-format on */

static void resolve(struct settings *settings)
{
	if (settings->replay)
		return;
	if (settings->selection.samples && !settings->run.perf.sample_rate)
		settings->run.perf.sample_rate = DEFAULT_SAMPLE_RATE;
	settings->run.perf.minor_faults = settings->selection.minor_faults;
	settings->run.perf.major_faults = settings->selection.major_faults;
	sampling_require_perf_events(&settings->run.perf);
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	const struct selection *selection = &settings->selection;
	bool lacks_minor = selection->minor_faults && !run->has_minor_faults;
	bool lacks_major = selection->major_faults && !run->has_major_faults;

	if ((lacks_minor || lacks_major) && !run->has_minor_faults && !run->has_major_faults)
		say("%s: there are no page faults: it was recorded without --page-faults",
		    settings->replay);
	else if (lacks_minor || lacks_major)
		say("%s: there are no %s page faults: it was recorded with --page-faults=%s",
		    settings->replay, lacks_minor ? "minor" : "major",
		    lacks_minor ? "major" : "minor");

	if (selection->samples && !run->has_samples)
		say("%s: there are no CPU samples: it was recorded without --sample",
		    settings->replay);
	else if (settings->run.perf.sample_rate)
		say("%s: samples are shown at the rate that they were recorded at",
		    settings->replay);
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	const struct selection *selection = &settings->selection;
	bool has_activities = selection->marker_count || selection->samples ||
			      selection->minor_faults || selection->major_faults;
	/* In a live run, the tracer knows of markers that were never hit, and tells itself. */
	bool names_unhit = settings->replay && settings->run.marker_count;

	if (has_activities && (settings->summary_mode || names_unhit))
		dispatcher_add(sinks, activity_counts_new(&settings->summary, &settings->format,
							  settings->summary_mode ? output : NULL,
							  names_unhit));
}

const struct feature sampling_feature = {.options = options,
					 .resolve = resolve,
					 .fit_recording = fit_recording,
					 .add_reports = add_reports};
