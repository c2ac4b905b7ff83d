#include "cli/diff.h"

#include "base/diagnostics.h"
#include "cli/destination.h"
#include "cli/feature.h"
#include "diff/collector.h"
#include "diff/print.h"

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
}

const struct feature diff_feature = {.options = options, .resolve = resolve};

static bool were_recorded_alike(const struct recording_settings *old,
				const struct recording_settings *new)
{
	return old->follows_forks == new->follows_forks &&
	       old->filtered_by_file == new->filtered_by_file &&
	       old->filtered_by_outcome ==
		       new->filtered_by_outcome &&memcmp(old->omitted_calls, new->omitted_calls,
							 sizeof old->omitted_calls) == 0;
}

static bool enter_run(struct ledger *ledger, enum side side, const struct settings *settings,
		      struct replay *replay, const struct recording_settings *run)
{
	struct selection everything;

	selection_init(&everything);
	everything.duration_ns = settings->selection.duration_ns;
	ledger->runs[side].follows_forks = run->follows_forks;
	ledger->runs[side].has_command = run->has_command;

	bool succeeded = replay_run(replay, &everything,
				    collector_new(ledger, side, &settings->format, settings->json));
	selection_release(&everything);
	return succeeded;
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
	return runs_differ ? DIFF_DIFFERENT : DIFF_SAME;
}

int diff_run(struct settings *settings, struct replay *new, const struct recording_settings *run,
	     struct output *output)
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
	if (!enter_run(&ledger, OLD, settings, old, &old_run) ||
	    !enter_run(&ledger, NEW, settings, new, run))
		die_quietly();

	enum diff_status status = report(&ledger, settings->json, output);
	ledger_release(&ledger);
	return (int)status;
}
