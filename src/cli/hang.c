#include "base/diagnostics.h"
#include "cli/feature.h"

#include <stdio.h>

#define EXIT_DEADLOCK 2

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Hangs"),
	{0, "hang", NULL, SETS(hang.wanted), OUR_OWN, NULL,
	 "with -p: show once what each thread is blocked in, and\n"
	 "who waits for whom; the status is 2 for a deadlock"},
	{0},
};
/* clang-format on */

static bool fits_snapshot(const struct option_entry *entry, const struct given *given)
{
	static const char letters[] = "AFNXYefkopqsvxy";
	static const char *const names[] = {"abbrev",
					    "debuginfod",
					    "decode-pids",
					    "hang",
					    "json",
					    "no-seccomp-bpf",
					    "pidns-translation",
					    "raw",
					    "record",
					    "replay",
					    "stack-trace-frame-limit",
					    "tips",
					    "verbose"};

	if (entry->letter)
		return strchr(letters, entry->letter);
	for (size_t i = 0; i < ARRAY_LENGTH(names); i++) {
		if (strcmp(entry->names, names[i]) == 0)
			return true;
	}
	if (strcmp(entry->names, "color") == 0)
		return !given->value || strcmp(given->value, "always") != 0;
	return strcmp(entry->names, "locks") == 0 && !given->value;
}

static void note_option(struct settings *settings, const struct option_entry *entry,
			const struct given *given)
{
	struct hang_settings *own = &settings->hang;

	if (*own->misfit || fits_snapshot(entry, given))
		return;
	if (strcmp(given->option, "-e") == 0)
		snprintf(own->misfit, sizeof own->misfit, "-e %.*s",
			 (int)strcspn(entry->qualifiers, " "), entry->qualifiers);
	else
		snprintf(own->misfit, sizeof own->misfit, "%s%s", given->option,
			 !entry->letter && entry->flags & VALUE_OPTIONAL && given->value ? "=..."
											 : "");
}

static void refuse_conflicts(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;

	if (*settings->hang.misfit)
		die_usage("%s cannot be used with --hang", settings->hang.misfit);
	if (syscall_set_is_partial(&selection->calls) && !selection->restarts_need_lock)
		die_usage("-e trace cannot be used with --hang");
	if (settings->output_separately)
		die_usage("-ff cannot be used with --hang");
	if (*settings->command || !(settings->tracer.pid_count || settings->replay))
		die_usage("--hang needs -p PID or --replay, and takes no PROG");
}

static void resolve(struct settings *settings)
{
	if (!settings->hang.wanted)
		return;
	refuse_conflicts(settings);
	/* --locks has narrowed these. */
	syscall_set_fill(&settings->selection.calls, true);
	settings->selection.restarts_need_lock = false;

	settings->is_snapshot = !settings->replay;
	settings->tracer.follow_forks = !settings->replay;
	settings->reports_need_stacks = true;
	settings->format.locks = true;
	settings->format.decode.fd_details |= FD_DETAIL_PATH;
	settings->format.quiet |= QUIET_ATTACH;
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	if (settings->hang.wanted && !run->has_locks)
		say("%s: who waits for whom is not known: it was recorded without --locks",
		    settings->replay);
}

static void add_reports(struct settings *settings, struct sink_group *sinks, struct output *output)
{
	if (settings->hang.wanted)
		sink_group_add(sinks, hang_report_new(&settings->format, settings->json, output,
						      &settings->hang.findings));
}

static void conclude(const struct settings *settings, struct outcome *outcome)
{
	const struct hang_settings *own = &settings->hang;

	if (own->wanted && settings->replay && !own->findings.thread_count && !outcome->status)
		say("%s: no call was blocked when the recording ended", settings->replay);
	/* A deadlock that has been seen is one, whatever else went wrong. */
	if (own->findings.deadlocked)
		outcome->status = EXIT_DEADLOCK;
}

const struct feature hang_feature = {.options = options,
				     .note_option = note_option,
				     .resolve = resolve,
				     .fit_recording = fit_recording,
				     .add_reports = add_reports,
				     .conclude = conclude};
