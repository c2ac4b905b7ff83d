#include "report/timeline/timeline.h"

#include "cli/destination.h"
#include "cli/feature.h"

static void set_timeline(struct settings *settings, const struct given *given)
{
	settings->timeline = given->value;
	settings->trace_is_replaced = true;
	settings->run.perf.publish_switches = true;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Timeline"),
	{0, "timeline", "FILE", DOES(set_timeline), OUR_OWN, NULL,
	 "write a track for each thread, for Perfetto; print the\ntrace only if -o, -C or --json says so"},
	{0},
};
/* clang-format on */

static void add_reports(struct settings *settings, struct dispatcher *sinks,
			UNUSED struct output *output)
{
	if (settings->timeline)
		dispatcher_add(sinks, timeline_new(&settings->format,
						   open_report("--timeline", settings->timeline)));
}

const struct feature timeline_feature = {.options = options, .add_reports = add_reports};
