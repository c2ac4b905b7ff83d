/* Wires a maker of events, the tracer or a replay, to the sinks that the options ask for. */
#include "base/diagnostics.h"
#include "cli/command.h"
#include "cli/completion.h"
#include "cli/destination.h"
#include "cli/feature.h"
#include "cli/messages.h"
#include "cli/recording.h"
#include "cli/replaying.h"
#include "emit/color.h"
#include "record/replay.h"
#include "report/summary/summary.h"
#include "report/trace/sinks.h"

#include "base/memory.h"
#include "base/process_title.h"
#include "cli/engines.h"
#include "facts/causes.h"
#include "proc/entry.h"
#include "proc/family.h"
#include "run/watchdog.h"
#include "tracer/snapshot/events.h"
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool wants_color(const struct settings *settings, int fd)
{
	const char *refusal = getenv("NO_COLOR");
	const char *terminal = getenv("TERM");

	if (settings->color != COLOR_AUTOMATIC)
		return settings->color == COLOR_ALWAYS;
	return !(refusal && *refusal) && terminal && *terminal && strcmp(terminal, "dumb") != 0 &&
	       !settings->format.separate_files && isatty(fd);
}

static void add_reports(struct dispatcher *sinks, struct settings *settings, struct output *output)
{
	const struct trace_format *format = &settings->format;

	settings->format.watched =
		!settings->replay && !format->separate_files && isatty(output->fd);
	if (wants_color(settings, output->fd))
		settings->format.palette = palette_new(getenv("STRACE_COLORS"));
	/* First, so that a table comes before the event that shows it to be due. */
	if (settings->summary.interval_ns)
		dispatcher_add(sinks, summary_intervals_new(&settings->summary, output));
	if (!(format->quiet & QUIET_ATTACH))
		dispatcher_add(sinks, notices_new(output));
	if (settings->selection.is_searched)
		grep_add(sinks, &settings->answers.search, format, settings_want_trace(settings),
			 settings->json, output);
	else if (settings_want_trace(settings))
		dispatcher_add(sinks, settings->json ? json_lines_new(format, output)
						     : trace_lines_new(format, output));
	if (settings->summary_mode != SUMMARY_NONE)
		dispatcher_add(sinks, (settings->summary.by == BY_PEER
					       ? peer_summary_new
					       : summary_new)(&settings->summary, output));
	if (settings->summary_mode == SUMMARY_ONLY && format->stacks)
		dispatcher_add(sinks,
			       top_stacks_new(&settings->summary, format->stack_detail, output));
	FEATURES_DO(add_reports, settings, sinks, output);
}

static void hint_at_children(const struct settings *settings)
{
	const struct tracer_options *tracer = &settings->run.tracer;

	if (!settings->run.hint_at_stops || tracer->takes_descendants || settings->is_snapshot)
		return;
	for (size_t i = 0; i < tracer->pid_count; i++) {
		AUTO_FREE pid_t *descendants = proc_list_descendants(tracer->pids[i]);

		for (const pid_t *each = descendants; *each; each++) {
			size_t named = 0;

			while (named < tracer->pid_count && tracer->pids[named] != *each)
				named++;
			if (named == tracer->pid_count) {
				say("process %d has children that are not traced; --tree traces "
				    "them too",
				    tracer->pids[i]);
				return;
			}
		}
	}
}

static struct outcome run_live(struct settings *settings, struct destination *destination,
			       struct dispatcher *sinks)
{
	bool has_command = *settings->command;
	bool follows_forks = settings->run.tracer.follow_forks;

	settings_fit_run(settings, follows_forks, has_command,
			 settings->run.tracer.pid_count + has_command);
	destination_open(destination, settings);
	command_prepare(settings);
	settings->run.tracer.quiet = settings->format.quiet & QUIET_ATTACH;
	settings->run.tracer.is_quiet_about_exits = settings->format.quiet & QUIET_EXIT;
	settings->run.tracer.output_reader = destination->reader;
	settings->run.hint_at_unfollowed = !follows_forks && !settings->json &&
					   !settings->run.tracer.quiet &&
					   isatty(destination->output.fd);
	settings->run.hint_at_stops = !settings->quiet.repeats && !settings->quiet.long_given &&
				      !(settings->json && !settings->output) &&
				      isatty(STDERR_FILENO);
	settings->run.tracer.outlives_trace =
		destination->reader || settings->run.tracer.detach_on_exec;
	hint_at_children(settings);
	add_reports(sinks, settings, &destination->output);
	if (settings->record)
		dispatcher_add(sinks, recording_start(settings));
	settings->run.tracer.tells_lives =
		sinks->sink.needs & (NEEDS_CIRCUMSTANCES | NEEDS_DESCRIPTORS);
	if (sinks->sink.needs & NEEDS_CIRCUMSTANCES)
		sinks->model.inspector = inspector_new(has_command);
	settings->run.hint_at_bpf = engines_could_help(settings);
	engines_fit_sinks(settings, &sinks->sink);
	if (settings->is_snapshot && has_command)
		return run_with_watchdog(&settings->run, &sinks->sink);
	if (settings->is_snapshot)
		return snapshot_publish(&settings->run.tracer, &sinks->sink);
	return run_traced(&settings->run, &sinks->sink);
}

static struct outcome run_replay(struct settings *settings, struct destination *destination,
				 struct dispatcher *sinks)
{
	struct recording_settings run;
	struct replay *replay =
		replay_open(open_recording_for_reading(settings->replay), settings->replay, &run);

	if (!replay)
		die_quietly();
	replaying_fit(settings, &run);
	FEATURES_DO(fit_recording, settings, &run);
	settings_fit_run(settings, run.follows_forks, run.has_command, run.process_count);
	destination_open(destination, settings);
	if (settings->diff)
		return (struct outcome){.status = diff_run(settings, replay, &run, destination)};
	replaying_add_helpers(settings, &run, replay, destination, sinks);
	add_reports(sinks, settings, &destination->output);

	bool succeeded = replay_run(replay, &settings->selection, &sinks->sink) != REPLAY_FAILED &&
			 !destination->output.failed;
	return (struct outcome){.status = succeeded ? EXIT_SUCCESS : EXIT_FAILURE};
}

static int end_as(struct outcome outcome)
{
	sigset_t set;

	if (!outcome.signal)
		return outcome.status;
	/* A core of ours would replace the program's. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(outcome.signal, SIG_DFL);
	sigemptyset(&set);
	sigaddset(&set, outcome.signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	kill(getpid(), outcome.signal);
	return 128 + outcome.signal;
}

int main(int argc, char **argv)
{
	/* These last as long as the process, whichever way it ends. */
	static struct settings settings;
	static struct destination destination;
	static struct dispatcher sinks;

	if (argc > 1 && strcmp(argv[1], COMPLETION_OPTION) == 0) {
		print_completions(argv + 2);
		return EXIT_SUCCESS;
	}
	argv = process_title_prepare(argc, argv);
	reserve_standard_descriptors();
	proc_mount_if_missing();
	settings_init(&settings);
	diff_anticipate(argv);
	diagnostics_hold();
	options_parse(&settings, argc, argv);
	messages_begin(&settings);
	settings_resolve(&settings);

	dispatcher_init(&sinks, &settings.selection);
	struct outcome outcome = settings.replay ? run_replay(&settings, &destination, &sinks)
						 : run_live(&settings, &destination, &sinks);
	FEATURES_DO(conclude, &settings, &outcome);
	destination_close(&destination);
	if (settings.tip.shown)
		tip_print(&settings.tip);
	return end_as(outcome);
}
