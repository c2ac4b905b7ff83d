#include "base/diagnostics.h"
#include "cli/feature.h"
#include "cli/misfits.h"
#include "proc/entry.h"

#define EXIT_DEADLOCK 2

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Hangs"),
	{0, "hang", NULL, SETS(hang.wanted), OUR_OWN, NULL,
	 "with -p: show once who waits for whom, across processes;\n"
	 "the status is 2 for a deadlock. With --duration and PROG:\n"
	 "if that is late, show and kill it, with status 124"},
	{0},
};
/* clang-format on */

static void refuse_conflicts(const struct settings *settings)
{
	if (settings->output_separately)
		die_usage("-ff cannot be used with --hang");
	misfits_refuse_all_but(settings,
			       " Y abbrev arg-names attach color const-print-style debuginfod "
			       "decode-fds decode-pids duration env argv0 user tree hang json"
			       " locks no-abbrev no-seccomp-bpf output output-append-mode "
			       "pidns-translation quiet raw record"
			       " replay stack-trace stack-trace-frame-limit string-limit "
			       "strings-in-hex tips verbose ",
			       "--hang");
	if (settings->color == COLOR_ALWAYS)
		die_usage("--color cannot be used with --hang");
	if (settings->selection.hidden_locks)
		die_usage("--locks=... cannot be used with --hang");
	if (!!*settings->command + !!settings->run.tracer.pid_count + !!settings->replay != 1)
		die_usage("--hang needs -p PID, --replay, or PROG with --duration");
	if (!settings->replay && !*settings->command != !settings->selection.duration_ns)
		die_usage("--hang takes --duration with PROG, and neither without the other");
	if (!settings->replay && !proc_is_usable())
		die("--hang needs a /proc that shows this pid namespace, and none is mounted");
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
	settings->run.tracer.follow_forks = !settings->replay;
	settings->reports_need_stacks = true;
	settings->format.locks = true;
	settings->filter = settings->replay ? settings->filter : FILTER_REFUSED;
	settings->format.decode.fd_details |= FD_DETAIL_PATH;
	if (!settings->replay) {
		settings->format.decode.fd_details |= FD_DETAIL_SOCKET;
		settings->format.stack_detail = STACK_INLINE;
	}
	settings->format.quiet |= QUIET_ATTACH;
}

static bool lacks_wakeups(const struct recording_settings *run)
{
	uint64_t futex = (uint64_t)syscall_number_by_name(run->native_abi, "futex");

	return run->omitted_locks || run->omitted_statuses || run->min_wall_ns ||
	       run->filtered_by_file || recording_omits_error(run, 0) ||
	       recording_omits_call(run, run->native_abi, futex);
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	settings->hang.lacks_wakeups = lacks_wakeups(run);
	if (settings->hang.wanted) {
		settings->format.decode.fd_details |= run->fd_details & FD_DETAIL_SOCKET;
		settings->format.stack_detail = run->stack_detail;
	}
	if (settings->hang.wanted && !run->has_locks)
		say("%s: who waits for whom is not known: it was recorded without --locks",
		    settings->replay);
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	if (settings->hang.wanted)
		dispatcher_add(sinks, hang_report_new(&settings->format, settings->json,
						      settings->hang.lacks_wakeups, output,
						      &settings->hang.findings));
}

static void conclude(const struct settings *settings, struct outcome *outcome)
{
	const struct hang_settings *own = &settings->hang;

	if (own->wanted && settings->replay && !own->findings.thread_count && !outcome->status)
		say("%s: no call was blocked when the recording ended", settings->replay);
	/* A deadlock that has been seen is one, whatever else went wrong. */
	if (own->findings.deadlocked && !*settings->command)
		outcome->status = EXIT_DEADLOCK;
}

const struct feature hang_feature = {.options = options,
				     .resolve = resolve,
				     .fit_recording = fit_recording,
				     .add_reports = add_reports,
				     .conclude = conclude};
