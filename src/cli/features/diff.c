
#include "base/diagnostics.h"
#include "cli/destination.h"
#include "cli/feature.h"
#include "cli/replay_progress.h"
#include "report/diff/collector.h"
#include "report/diff/print.h"

#include "cli/misfits.h"
#include <stdlib.h>

/* As diff(1) has them. */
enum diff_status {
	DIFF_SAME,
	DIFF_DIFFERENT,
	DIFF_TROUBLE,
};

static void set_diff(struct settings *settings, const struct given *given)
{
	settings->diff = given->value;
	diagnostics_set_failure_status(DIFF_TROUBLE);
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Comparing runs"),
	{0, "diff", "OLD", DOES(set_diff), OUR_OWN, NULL,
	 "with --replay=NEW: say what has changed since OLD;\nthe status is 0 if nothing, 1 if something, 2 for trouble"},
	{0},
};
/* clang-format on */

static bool has_option(char **argv, const char *prefix)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++) {
		if (strncmp(*argv, prefix, strlen(prefix)) == 0)
			return true;
	}
	return false;
}

void diff_anticipate(char **argv)
{
	/* One of them alone may well be an option of the command. */
	if (has_option(argv, "--dif") && has_option(argv, "--rep"))
		diagnostics_set_failure_status(DIFF_TROUBLE);
}

static void resolve(struct settings *settings)
{
	if (!settings->diff) {
		diagnostics_set_failure_status(EXIT_FAILURE);
		return;
	}
	if (!settings->replay)
		die_usage("--diff=OLD must be given with --replay=NEW");
	if (strcmp(settings->diff, "-") == 0 && strcmp(settings->replay, "-") == 0)
		die_usage("only one of --replay and --diff can read stdin");
	if (settings->summary_mode || settings->questions.slowest || settings->hang.wanted ||
	    settings->trace_is_replaced || settings->reports_need_stacks ||
	    settings->output_separately)
		die_usage("--diff cannot be used with -ff, or with another report such as -c");
	misfits_warn(settings, " read write relative-timestamps ", "with --diff");
}

const struct feature diff_feature = {.options = options, .resolve = resolve};

static bool were_recorded_alike(const struct recording_settings *a,
				const struct recording_settings *b)
{
	return a->follows_forks == b->follows_forks && a->filtered_by_file == b->filtered_by_file &&
	       a->omitted_statuses == b->omitted_statuses && a->min_wall_ns == b->min_wall_ns &&
	       memcmp(a->omitted_errors, b->omitted_errors, sizeof a->omitted_errors) == 0 &&
	       memcmp(a->omitted_calls, b->omitted_calls, sizeof a->omitted_calls) == 0;
}

static void enter_run(struct ledger *ledger, enum side side, const struct settings *settings,
		      const struct destination *destination, struct replay *replay,
		      const struct recording_settings *run)
{
	struct selection everything;
	struct dispatcher sinks;

	selection_init(&everything);
	everything.duration_ns = settings->selection.duration_ns;
	everything.until = settings->selection.until;
	everything.since = settings->selection.since;
	ledger->runs[side].follows_forks = run->follows_forks;
	ledger->runs[side].has_command = run->has_command;
	dispatcher_init(&sinks, &settings->selection);
	replay_progress_add(&sinks, replay, settings, destination);
	dispatcher_add(&sinks, collector_new(ledger, side, &settings->format, settings->json));

	enum replay_result result = replay_run(replay, &everything, &sinks.sink);
	selection_release(&everything);
	if (result == REPLAY_FAILED)
		die_quietly();
	ledger->runs[side].is_cut_short = result == REPLAY_CUT_SHORT;
}

static enum diff_status report(const struct ledger *ledger, bool as_json, struct output *output)
{
	struct findings findings;
	bool runs_differ = findings_gather(&findings, ledger);

	findings_print(&findings, ledger, as_json, &output->pending);
	findings_release(&findings);
	output_flush(output);
	if (ledger->is_full)
		say("--diff: only the files and addresses that fit in %zu MiB were compared; "
		    "--path-glob narrows them down",
		    LEDGER_SIZE_LIMIT >> 20);
	if (output->failed)
		return DIFF_TROUBLE;
	if (runs_differ)
		return DIFF_DIFFERENT;
	if (!ledger->runs[OLD].is_cut_short && !ledger->runs[NEW].is_cut_short)
		return DIFF_SAME;
	say("--diff: no difference shows in what was recorded, but the rest is not known");
	return DIFF_TROUBLE;
}

int diff_run(struct settings *settings, struct replay *new, const struct recording_settings *run,
	     struct destination *destination)
{
	struct recording_settings old_run;
	struct ledger ledger = {0};

	if (run->follows_forks)
		settings->format.pid_prefix = PID_PREFIX_ALWAYS;

	struct replay *old =
		replay_open(open_recording_for_reading(settings->diff), settings->diff, &old_run);
	if (!old)
		die_quietly();
	if (!were_recorded_alike(&old_run, run))
		say("%s and %s differ in -f or in the filters that they were recorded with",
		    settings->diff, settings->replay);
	enter_run(&ledger, OLD, settings, destination, old, &old_run);
	enter_run(&ledger, NEW, settings, destination, new, run);

	enum diff_status status = report(&ledger, settings->json, &destination->output);
	ledger_release(&ledger);
	return (int)status;
}
