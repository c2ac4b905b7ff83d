#include "cli/settings.h"

#include "base/capabilities.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "cli/feature.h"
#include "emit/spelling.h"

#include "cli/misfits.h"
#include "facts/contexts.h"
#include "proc/entry.h"
#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define DEFAULT_STRING_LIMIT 32
#define DEFAULT_RESULT_COLUMN 40
#define DEFAULT_FRAME_LIMIT 256

#define ANY_SUMMARY "(-c/--summary-only or -C/--summary)"

void settings_init(struct settings *settings)
{
	*settings = (struct settings){
		.format = {.selection = &settings->selection,
			   .decode = {.string_limit = DEFAULT_STRING_LIMIT, .abbreviate = true},
			   .result_column = DEFAULT_RESULT_COLUMN},
		.run.tracer.selection = &settings->selection,
		.unwind.frame_limit = DEFAULT_FRAME_LIMIT,
	};
	selection_init(&settings->selection);
	syscall_set_fill(&settings->format.abbreviated, true);
	summary_options_init(&settings->summary, &settings->selection);
}

static unsigned repeats_of(const struct twofold *option, const char *both_names)
{
	if (option->repeats && option->long_given)
		die("%s cannot be provided simultaneously", both_names);
	return option->repeats;
}

static void resolve_repeated_options(struct settings *settings)
{
	struct trace_format *format = &settings->format;
	unsigned count;

	if ((count = repeats_of(&settings->daemon, "-D and --daemonize"))) {
		if (count > DAEMON_SESSION)
			die_usage("Too many -D's (%u), maximum supported -D count is %d", count,
				  DAEMON_SESSION);
		settings->run.daemon = (enum daemon_mode)count;
	}
	if ((count = repeats_of(&settings->fd_details, "-y and --decode-fds")))
		format->decode.fd_details = count == 1 ? FD_DETAIL_PATH : ~0U;
	if ((count = repeats_of(&settings->timestamps, "-t and --absolute-timestamps"))) {
		format->absolute_time = (struct time_format){true, count > 1 ? 6 : 0};
		format->time_form = count > 2 ? TIME_SINCE_EPOCH : TIME_OF_DAY;
	}
	if ((count = repeats_of(&settings->hex, "-x and --strings-in-hex")))
		format->style.strings = count == 1 ? STRINGS_HEX_IF_BINARY : STRINGS_HEX;
	if ((count = repeats_of(&settings->quiet, "-q and -e quiet/--quiet")))
		format->quiet =
			count > 2 ? ~0U
				  : QUIET_ATTACH | QUIET_PERSONALITY | (count > 1 ? QUIET_EXIT : 0);

	count = repeats_of(&settings->follow, "-f and --follow-forks");
	if (count > 1 && settings->output_separately)
		die("-ff and --output-separately cannot be provided simultaneously");
	if (settings->deprecated_follow)
		say("%s",
		    count || settings->follow.long_given
			    ? "deprecated option -F ignored"
			    : "option -F is deprecated, please use -f/--follow-forks instead");
	settings->run.tracer.follow_forks =
		count || settings->follow.long_given || settings->deprecated_follow;
	settings->output_separately |= count > 1;
}

static void check_targets(const struct settings *settings)
{
	const struct tracer_options *tracer = &settings->run.tracer;

	if (settings->replay) {
		if (*settings->command || tracer->pid_count || settings->record)
			die_usage("--replay cannot be used with PROG, -p/--attach or --record");
		if (settings->tampering || settings->user || settings->argv0 ||
		    settings->environment_change_count || settings->run.daemon ||
		    tracer->detach_on_exec || tracer->kill_on_exit || tracer->call_limit ||
		    tracer->interrupts || tracer->debug || settings->filter ||
		    settings->frame_limit_given || settings->unwind.debuginfod)
			die_usage("options that act on a running program cannot be used with "
				  "--replay");
		return;
	}
	if (!*settings->command && !tracer->pid_count && settings->tip.shown) {
		tip_print(&settings->tip);
		exit(EXIT_SUCCESS);
	}
	if (!*settings->command && !tracer->pid_count)
		die_usage("must have PROG [ARGS] or -p PID");
	if (!*settings->command && settings->argv0)
		die_usage("PROG [ARGS] must be specified with --argv0");
	if (!*settings->command && settings->run.daemon)
		die_usage("PROG [ARGS] must be specified with -D/--daemonize");
	if (tracer->kill_on_exit && tracer->pid_count)
		die("--kill-on-exit and -p/--attach are mutually exclusive options");
}

static void warn_if(bool given, const char *option, const char *condition)
{
	if (given)
		say("%s has no effect %s", option, condition);
}

static void check_summary(const struct settings *settings)
{
	const struct trace_format *format = &settings->format;
	const char *condition = "with -c/--summary-only";

	if (settings->summary_mode && settings->output_separately)
		die_usage(ANY_SUMMARY " and -ff/--output-separately are mutually exclusive");
	if (!settings->summary_mode) {
		if (settings->summary.wall_clock)
			die_usage("-w/--summary-wall-clock must be given with " ANY_SUMMARY);
		if (settings->columns_given)
			die_usage("-U/--summary-columns must be given with " ANY_SUMMARY);
		warn_if(settings->sort_given, "-S/--summary-sort-by", "without " ANY_SUMMARY);
	} else if (settings->summary_mode == SUMMARY_ONLY && !settings->questions.slowest &&
		   !settings->selection.is_searched) {
		warn_if(format->instruction_pointers, "-i/--instruction-pointer", condition);
		warn_if(format->call_numbers, "-n/--syscall-number", condition);
		warn_if(format->style.argument_names, "-N/--arg-names", condition);
		warn_if(format->relative_time.shown, "-r/--relative-timestamps", condition);
		warn_if(format->absolute_time.shown, "-t/--absolute-timestamps", condition);
		warn_if(format->duration.shown, "-T/--syscall-times", condition);
		warn_if(format->decode.fd_details && settings->summary.by != BY_FILE,
			"-y/--decode-fds", condition);
	}
}

/* strace's own warnings are for -c, and scripts expect no others there. */
static void check_format(const struct settings *settings)
{
	bool quotes_calls = settings->questions.slowest || settings->hang.wanted ||
			    settings->diff || settings->selection.is_searched;

	if (settings->json)
		misfits_warn(settings, " arg-names columns const-print-style strings-in-hex ",
			     "with --json");
	if (settings_want_trace(settings))
		return;
	if (settings->questions.slowest)
		misfits_warn(settings, " relative-timestamps ", "on the list of --slowest");
	if (quotes_calls || settings->summary_mode)
		return;
	misfits_warn(settings,
		     " absolute-timestamps always-show-pid color columns instruction-pointer"
		     " relative-timestamps syscall-number syscall-times ",
		     "when no trace is printed");
	if (!settings->timeline)
		misfits_warn(settings, " arg-names const-print-style strings-in-hex ",
			     "when no trace is printed");
	if (settings->timeline || settings->record)
		return;
	misfits_warn(settings,
		     " abbrev decode-fds decode-more kvm raw read secontext verbose write ",
		     "when no trace is printed");
	if (!settings->answers.overview)
		misfits_warn(settings,
			     settings->answers.leaks ? " string-limit "
						     : " no-abbrev string-limit ",
			     "when no trace is printed");
	else if (!settings->answers.leaks)
		misfits_warn(settings, " stack-trace ", "with --overview");
}

static void check_proc(const struct settings *settings)
{
	const struct decode_options *decode = &settings->format.decode;
	bool needs_it = settings_need_stacks(settings) || settings->format.locks ||
			decode->fd_details || decode->pid_details ||
			(settings->run.tracer.pid_count && settings->run.tracer.follow_forks);

	if (needs_it && !proc_is_usable())
		say("no /proc shows this pid namespace, so stacks, paths, names and the threads "
		    "that "
		    "exist already are not known");
}

/* Both look at a stopped thread for what no recording holds. */
static void check_live_details(const struct settings *settings)
{
	unsigned contexts = settings->format.decode.contexts;

	if (settings->replay || settings->record)
		misfits_refuse(settings, " kvm secontext ",
			       settings->replay ? "--replay" : "--record");
	if (contexts && !contexts_are_enforced() && !(settings->format.quiet & QUIET_ATTACH))
		say("SELinux is not enabled, so --secontext shows only the labels that files "
		    "carry");
	if (contexts & CONTEXT_MISMATCH && !contexts_load_policy())
		say("SELinux's file contexts cannot be read, so no mismatch can be shown");
}

static void check_output(struct settings *settings)
{
	const char *output = settings->output;

	warn_if(!output && settings->format.append, "-A/--output-append-mode",
		"without -o/--output");
	warn_if(!output && settings->output_separately && !settings->run.tracer.follow_forks,
		"--output-separately", "without -o/--output");
	warn_if(settings->frame_limit_given && !settings_need_stacks(settings),
		"--stack-trace-frame-limit", "without -k/--stack-trace");
	warn_if(settings->unwind.debuginfod && !settings_need_stacks(settings) &&
			!settings->format.locks,
		"--debuginfod", "without -k/--stack-trace");
	if (output && settings->output_separately) {
		if (*output == '|' || *output == '!')
			die_usage("piping the output and -ff/--output-separately are mutually "
				  "exclusive");
		settings->format.separate_files = output;
	}
	if (settings->status_shorthands > 1)
		say("Only the last of -z/--successful-only/-Z/--failed-only options will take "
		    "effect. "
		    "See status qualifier for more complex filters.");
	if (settings->json && (settings->color == COLOR_ALWAYS ||
			       !number_set_is_empty(&settings->format.dumped_reads) ||
			       !number_set_is_empty(&settings->format.dumped_writes)))
		die_usage("--json cannot be used with --color=always, --read or --write");
	settings->summary.as_json = settings->json;
}

/* Why the filter would change what is shown, or could not be undone; NULL if it would not. */
static const char *obstacle_to_filter(const struct settings *settings)
{
	if (settings->run.tracer.detach_on_exec)
		return "because it is not compatible with -b";
	if (settings->run.tracer.call_limit)
		return "because it is not compatible with --syscall-limit";
	if (settings->run.tracer.ends_with_command)
		return "because it is not compatible with --end-with-command";
	if (settings->run.tracer.pid_count)
		return "for processes attached with -p";
	/* The kernel drops a signal that a tracer adds at a seccomp stop. */
	if (settings->tampering && settings->tampering->sends_signals)
		return "because it is not compatible with injected signals";
	return NULL;
}

static bool environment_refuses_filter(void)
{
	const char *choice = getenv("UTRACE_SECCOMP");

	if (choice && *choice && strcmp(choice, "never") != 0 && strcmp(choice, "auto") != 0)
		die("invalid UTRACE_SECCOMP '%s': use never or auto", choice);
	return choice && strcmp(choice, "never") == 0;
}

/* Under root's strace they work, but a filter takes either this capability or no_new_privs. */
static bool filter_would_disable_setuid(void)
{
	return geteuid() == 0 && !capability_is_effective(CAP_SYS_ADMIN);
}

/* A filter cannot be taken off again, so the program would never be free of us. */
static bool program_is_to_outlive_trace(const struct settings *settings)
{
	return settings->selection.duration_ns ||
	       settings->run.tracer.interrupts == INTERRUPT_ANYWHERE;
}

static void choose_filter_by_default(struct settings *settings)
{
	if (program_is_to_outlive_trace(settings))
		return;
	/* A filter that we inherited may outrank ours, and hide calls. */
	if (prctl(PR_GET_SECCOMP) != 0 || filter_would_disable_setuid()) {
		settings->run.filter_options = "--seccomp-bpf";
	} else if (settings->run.tracer.follow_forks) {
		settings->run.filter = FILTER_AT_LAUNCH;
	} else {
		settings->run.filter = FILTER_LATE;
		settings->run.filter_options = "-f or --seccomp-bpf";
	}
}

static void choose_filter(struct settings *settings)
{
	const char *obstacle = obstacle_to_filter(settings);
	bool useful = syscall_set_is_partial(&settings->selection.calls);

	if (settings->filter == FILTER_REFUSED || environment_refuses_filter())
		return;
	if (settings->filter == FILTER_AUTOMATIC) {
		if (useful && !obstacle)
			choose_filter_by_default(settings);
	} else if (obstacle) {
		say("--seccomp-bpf is not enabled %s", obstacle);
	} else if (!useful) {
		say("Seccomp filter is requested but there are no syscalls to filter.  "
		    "See -e trace to filter syscalls.");
	} else {
		settings->run.filter = FILTER_AT_LAUNCH;
		settings->run.tracer.kill_on_exit |=
			settings->run.tracer.follow_forks && !settings->selection.duration_ns;
	}
}

static bool wants_only_samples(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;
	struct syscall_set others = selection->calls;

	syscall_set_invert(&others);
	return selection->samples && !selection->minor_faults && !selection->major_faults &&
	       !syscall_set_is_partial(&others) && !selection->marker_count &&
	       settings->filter != FILTER_REFUSED;
}

static void resolve_tracer(struct settings *settings)
{
	struct tracer_options *tracer = &settings->run.tracer;
	bool summary_needs_it = settings->summary_mode && !settings->summary.wall_clock &&
				settings->summary.by != BY_PEER;

	choose_filter(settings);
	if (settings->run.filter != FILTER_AT_LAUNCH && wants_only_samples(settings)) {
		settings->run.filter = FILTER_NEVER;
		tracer->needs_no_calls = true;
	}
	tracer->tampering = settings->tampering;
	tracer->measure_system_time = summary_needs_it || settings->record;
	settings->unwind.detail = settings->format.stack_detail;
	settings->unwind.collapsing = settings->frame_limit_given ? COLLAPSE_NEVER
				      : settings->format.stacks   ? COLLAPSE_INTERPRETED
								  : COLLAPSE_ALWAYS;
	if (settings_need_stacks(settings))
		tracer->stacks = &settings->unwind;
	settings->run.perf.with_stacks = tracer->stacks;
	if (tracer->interrupts)
		return;
	if (settings->run.daemon)
		tracer->interrupts = INTERRUPT_NEVER_TSTP;
	else if ((settings->output || settings->record) && *settings->command)
		tracer->interrupts = INTERRUPT_NEVER;
	else
		tracer->interrupts = INTERRUPT_WAITING;
}

/* A descriptor's path has no links in it, so -P stands for the resolved path as well. */
static void resolve_paths(struct settings *settings)
{
	bool quiet = settings->format.quiet & QUIET_PATH_RESOLUTION ||
		     (settings->json && !settings->output);

	for (size_t i = 0; i < settings->path_count; i++) {
		const char *path = settings->paths[i];
		AUTO_FREE char *resolved = settings->replay ? NULL : realpath(path, NULL);

		selection_add_path(&settings->selection, path);
		if (!resolved || strcmp(resolved, path) == 0)
			continue;
		selection_add_path(&settings->selection, resolved);
		if (!quiet) {
			AUTO_BUFFER struct buffer both = {0};

			spell_string(&both, (struct bytes){(const uint8_t *)path, strlen(path)},
				     STRINGS_OCTAL, false);
			buffer_add_text(&both, "\" resolved into \"");
			spell_string(&both, (struct bytes){(uint8_t *)resolved, strlen(resolved)},
				     STRINGS_OCTAL, false);
			say("Requested path \"%s\"", buffer_string(&both));
		}
	}
}

void settings_resolve(struct settings *settings)
{
	resolve_repeated_options(settings);
	FEATURES_DO(resolve, settings);
	check_targets(settings);
	check_summary(settings);
	check_format(settings);
	check_output(settings);
	resolve_paths(settings);
	if (settings->replay)
		return;
	check_proc(settings);
	check_live_details(settings);
	resolve_tracer(settings);
}

bool settings_want_trace(const struct settings *settings)
{
	if (settings->hang.wanted)
		return false;
	if (settings->summary_mode)
		return settings->summary_mode == SUMMARY_TOO;
	if (settings->answers.overview || settings->answers.leaks)
		return false;
	if (settings->output || settings->json)
		return true;
	return !settings->record && !settings->trace_is_replaced;
}

static bool means_stdout(const char *name)
{
	return name && (strcmp(name, "-") == 0 || strcmp(name, "/dev/stdout") == 0);
}

bool settings_print_to_stdout(const struct settings *settings)
{
	return (settings->replay || (settings->hang.wanted && !*settings->command) ||
		settings->markers.listed) &&
	       !settings->output && !means_stdout(settings->record) &&
	       !means_stdout(settings->timeline) && !means_stdout(settings->flame_graph.folded) &&
	       !means_stdout(settings->flame_graph.svg);
}

void settings_fit_run(struct settings *settings, bool follows_forks, bool has_command,
		      size_t process_count)
{
	struct trace_format *format = &settings->format;
	bool goes_elsewhere = settings->output || settings->record ||
			      (settings->trace_is_replaced && !settings_want_trace(settings));
	bool several = follows_forks || process_count > 1;

	if (settings->always_show_pid || (settings->output && !format->separate_files && several))
		format->pid_prefix = PID_PREFIX_ALWAYS;
	else if (!settings->output)
		format->pid_prefix = PID_PREFIX_IF_SEVERAL;

	if (goes_elsewhere && has_command && !settings->quiet.repeats &&
	    !settings->quiet.long_given)
		format->quiet = QUIET_ATTACH | QUIET_PERSONALITY;
	/* Nothing but JSON goes to its stream. */
	if (settings->json && !settings->output)
		format->quiet |= QUIET_ATTACH;
}
