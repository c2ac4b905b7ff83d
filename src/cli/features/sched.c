#include "base/diagnostics.h"
#include "cli/feature.h"
#include "report/summary/summary.h"
#include "report/trace/sinks.h"

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Scheduling"),
	{0, "sched", NULL, SETS(format.schedules), OUR_OWN, NULL,
	 "split each call's time into cpu, runq, blocked and\ntracer, and show who ran in its place"},
	{0},
};
/* clang-format on */

static void resolve(struct settings *settings)
{
	settings->run.perf.measure_schedules = settings->format.schedules;
	settings->run.perf.publish_switches = settings->record || settings->timeline;
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	if (settings->format.schedules && !run->has_schedules)
		say("%s: there are no scheduling times: it was recorded without --sched",
		    settings->replay);
	settings->format.schedules &= run->has_schedules;
}

static bool uses_perf_events(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;

	return settings->format.schedules || selection->samples || selection->minor_faults ||
	       selection->major_faults;
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	if (settings->format.schedules && settings->summary_mode != SUMMARY_NONE)
		dispatcher_add(sinks, schedule_summary_new(&settings->summary, output));
	if (uses_perf_events(settings) || settings->replay || settings->run.capture.mode ||
	    settings->run.shows_operations)
		dispatcher_add(sinks,
			       losses_new(output, settings->json, settings_want_trace(settings)));
}

const struct feature sched_feature = {
	.options = options,
	.resolve = resolve,
	.fit_recording = fit_recording,
	.add_reports = add_reports,
};
