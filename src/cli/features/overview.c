/* The reports that follow every descriptor: --overview, --leaks and --summary-by=peer. */
#include "report/overview/overview.h"

#include "base/diagnostics.h"
#include "cli/feature.h"
#include "cli/misfits.h"
#include "cli/recording.h"
#include "report/trace/sinks.h"

/* With fewer, a report could not tell whose descriptor a number is. */
#define NEEDED_CALLS "%file,%desc,%net,%process,close_range,unshare"

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Answers"),
	{0, "overview", NULL, SETS(answers.overview), OUR_OWN, NULL,
	 "why it failed, and what it ran, touched and connected to"},
	{0, "leaks", NULL, SETS(answers.leaks), OUR_OWN, NULL,
	 "the descriptors left open, by the stack that opened them"},
	{0, "io-uring", NULL, SETS(answers.operations_given), OUR_OWN, NULL,
	 "show and count the operations of io_uring"},
	{0},
};
/* clang-format on */

static const char *report_of(const struct settings *settings)
{
	if (settings->answers.overview || settings->answers.leaks)
		return settings->answers.overview ? "--overview" : "--leaks";
	return settings->summary.by == BY_PEER ? "--summary-by=peer" : NULL;
}

static bool is_only_report(const struct settings *settings)
{
	return !settings->record && !settings->timeline && !settings->flame_graph.svg &&
	       !settings->flame_graph.folded && !settings->questions.slowest &&
	       (!settings->summary_mode ||
		(settings->summary.by == BY_PEER && settings->summary_mode == SUMMARY_ONLY));
}

static void resolve(struct settings *settings)
{
	const char *report = report_of(settings);

	settings->run.shows_operations = settings->answers.operations_given || report;
	if (settings->answers.operations_given && (settings->diff || settings->timeline))
		die_usage("--io-uring cannot be used with --diff or --timeline");
	if (!report)
		return;
	misfits_refuse(
		settings,
		" trace trace-path trace-fds path-glob status successful-only failed-only errno "
		"min-duration grep output-separately locks signals diff hang ",
		report);
	if (settings->output_separately)
		die_usage("-ff cannot be used with %s", report);
	if (settings->summary.by == BY_PEER)
		misfits_refuse(settings,
			       " summary-columns summary-sort-by summary-wall-clock "
			       "summary-syscall-overhead "
			       "summary-interval ",
			       "--summary-by=peer");
	settings->run.tracer.follow_forks = true;
	settings->reports_need_stacks |= settings->answers.leaks;
	/* With -p, the notices tell that it has begun. */
	settings->format.quiet |= settings->run.tracer.pid_count ? 0 : QUIET_ATTACH;
	if (settings->answers.overview)
		settings->format.decode.string_limit = recording_string_limit(settings);
	if (is_only_report(settings) && !settings->replay)
		syscall_set_parse(&settings->selection.calls, NEEDED_CALLS);
}

static bool lacks_calls(const struct recording_settings *run)
{
	struct syscall_set needed;

	syscall_set_parse(&needed, NEEDED_CALLS);
	for (unsigned number = 0; number < FIRST_INNER_ROW; number++) {
		if (syscall_set_has(&needed, run->native_abi, number) &&
		    recording_omits_call(run, run->native_abi, number))
			return true;
	}
	return run->filtered_by_file || run->omitted_statuses || run->min_wall_ns ||
	       recording_omits_error(run, 0) || run->is_narrowed || run->is_snapshot;
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	const char *report = report_of(settings);

	if (report && lacks_calls(run))
		die("%s: %s needs all calls on files, sockets and processes, and some were not "
		    "recorded",
		    settings->replay, report);
	if (settings->answers.operations_given && !run->has_operations)
		say("%s: there are no operations: it was recorded without --io-uring",
		    settings->replay);
	settings->run.shows_operations = run->has_operations;
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	struct overview_options own = {settings->json, !settings->format.decode.abbreviate,
				       settings->format.decode.string_limit,
				       settings->format.stack_detail};

	if (settings->answers.overview)
		dispatcher_add(sinks, overview_new(&own, output));
	if (settings->answers.leaks)
		dispatcher_add(sinks, leaks_new(&own, output));
	if (!settings->run.shows_operations &&
	    (report_of(settings) || (settings->summary_mode && settings->summary.needs_bytes) ||
	     settings->run.hint_at_stops))
		dispatcher_add(sinks,
			       unseen_rings_new(settings->replay
							? "record with --io-uring to see them"
							: "--io-uring shows them"));
}

const struct feature overview_feature = {.options = options,
					 .resolve = resolve,
					 .fit_recording = fit_recording,
					 .add_reports = add_reports};
