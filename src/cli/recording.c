#include "cli/recording.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "cli/recorded_paths.h"
#include "cli/replay_progress.h"
#include "record/recorder.h"

#include <sys/stat.h>
#include <unistd.h>

/* More than is shown by default, because it cannot be asked for later. */
#define RECORDED_STRING_LIMIT 256
#define LISTED_CALLS 5

/* A slip on the command line must not cost the only capture of a rare failure. */
static void refuse_output_over(const struct settings *settings, const char *recording)
{
	struct stat file;
	struct stat output;

	if (settings->output && !settings->format.separate_files && stat(recording, &file) == 0 &&
	    stat(settings->output, &output) == 0 && S_ISREG(file.st_mode) &&
	    file.st_dev == output.st_dev && file.st_ino == output.st_ino)
		die("-o would overwrite the recording '%s'", recording);
}

/* Recording */

static void describe_omissions(const struct selection *selection, struct recording_settings *run)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < FIRST_INNER_ROW; number++) {
			if (syscall_by_number(abi, number) &&
			    !syscall_set_has(&selection->calls, abi, number))
				run->omitted_calls[abi][number / 8] |= (uint8_t)(1U << number % 8);
		}
	}
	for (int signal = 1; signal <= RECORDED_SIGNAL_COUNT; signal++)
		run->omitted_signals |= (uint64_t)!selection_wants_signal(selection, signal)
					<< (signal - 1);
	run->omitted_statuses = STATUS_ANY & ~selection->statuses;
	run->filtered_by_outcome = selection_depends_on_outcome(selection);
	run->filtered_by_file =
		selection->path_count || selection->descriptors_given || selection->globs.count;
	run->omitted_locks = selection->hidden_locks;
}

static bool wants_dumps(const struct trace_format *format)
{
	return !number_set_is_empty(&format->dumped_reads) ||
	       !number_set_is_empty(&format->dumped_writes);
}

static struct recording_settings describe_run(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;
	const struct trace_format *format = &settings->format;
	bool has_command = *settings->command;
	struct recording_settings run = {
		.follows_forks = settings->tracer.follow_forks,
		.has_command = has_command,
		.process_count = (uint32_t)settings->tracer.pid_count + has_command,
		.is_snapshot = settings->is_snapshot,
		.string_limit = settings->string_limit_given ? format->decode.string_limit
							     : RECORDED_STRING_LIMIT,
		.has_stacks = settings_need_stacks(settings),
		.stack_detail = format->stack_detail,
		.fd_details = format->decode.fd_details | FD_DETAIL_PATH,
		.pid_details = format->decode.pid_details | PID_DETAIL_NAME,
		.has_new_namespaces = format->decode.new_namespaces,
		.has_dumps = wants_dumps(format),
		.has_locks = format->locks,
		.has_schedules = format->schedules,
		.has_minor_faults = selection->minor_faults,
		.has_major_faults = selection->major_faults,
		.has_samples = selection->samples,
		.markers = {selection->markers, selection->marker_count},
		.paths = {settings->paths, settings->path_count},
	};

	describe_omissions(selection, &run);
	return run;
}

static int open_recording(const char *name)
{
	int fd = open_recording_for_writing(name);
	struct stat file;

	if (isatty(fd))
		die("--record=%s: a recording is binary, and this is a terminal", name);
	/* What the command prints would land between the blocks. */
	if (is_same_file(fd, STDOUT_FILENO) && fstat(fd, &file) == 0 && !S_ISCHR(file.st_mode))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	return fd;
}

struct sink *recording_start(const struct settings *settings)
{
	const struct trace_format *format = &settings->format;
	struct recording_settings run = describe_run(settings);
	struct recording_extras extras = {&settings->selection, &format->dumped_reads,
					  &format->dumped_writes,
					  format->decode.pid_details & PID_DETAIL_NAME};
	AUTO_FREE char *directory = getcwd(NULL, 0);
	AUTO_FREE const char **resolved = xcalloc(run.paths.count + 1, sizeof(char *));

	for (size_t i = 0; i < run.paths.count; i++) {
		resolved[i] = realpath(run.paths.items[i], NULL);
		if (!resolved[i])
			resolved[i] = xstrdup(run.paths.items[i]);
	}
	refuse_output_over(settings, settings->record);
	run.directory = directory;
	run.resolved_paths = (struct text_list){resolved, run.paths.count};

	struct sink *recorder =
		recorder_new(open_recording(settings->record), settings->record, &run, &extras);
	for (size_t i = 0; i < run.paths.count; i++)
		free((char *)resolved[i]);
	return recorder;
}

/* Replaying */

static void fit_details(struct settings *settings, const struct recording_settings *run)
{
	struct decode_options *decode = &settings->format.decode;

	if (decode->string_limit > run->string_limit) {
		if (settings->string_limit_given)
			say("%s: strings were recorded up to %u bytes", settings->replay,
			    run->string_limit);
		decode->string_limit = run->string_limit;
	}
	if (decode->fd_details & ~run->fd_details)
		say("%s: details of descriptors beyond their paths were not captured: "
		    "it was recorded without -yy",
		    settings->replay);
	if (decode->pid_details & ~run->pid_details)
		say("%s: pids in other namespaces were not captured: "
		    "it was recorded without --decode-pids=pidns",
		    settings->replay);
	if (decode->new_namespaces && !run->has_new_namespaces)
		say("%s: new namespaces were not captured: it was recorded without --namespace=new",
		    settings->replay);
	if (wants_dumps(&settings->format) && !run->has_dumps)
		say("%s: data beyond %u bytes was not captured: it was recorded without --read or "
		    "--write",
		    settings->replay, run->string_limit);
	decode->fd_details &= run->fd_details;
	decode->pid_details &= run->pid_details;
	decode->new_namespaces &= run->has_new_namespaces;
}

static void fit_stacks(struct settings *settings, const struct recording_settings *run)
{
	if (settings_need_stacks(settings) && !run->has_stacks)
		say("%s: there are no stacks: it was recorded without -k", settings->replay);
	else if (settings->format.stack_detail > run->stack_detail)
		say("%s: there are no %s", settings->replay,
		    run->stack_detail == STACK_SYMBOLS
			    ? "source lines: it was recorded without -kk"
			    : "inlined functions: it was recorded without --stack-trace=inline");
	settings->format.stacks &= run->has_stacks;
}

/* A replay with no -e trace= of its own asks for whatever was recorded. */
static void check_calls(const struct settings *settings, const struct recording_settings *run)
{
	const struct syscall_set *calls = &settings->selection.calls;
	AUTO_BUFFER struct buffer names = {0};
	unsigned count = 0;

	if (!settings->calls_given)
		return;
	for (unsigned number = 0; number < FIRST_INNER_ROW; number++) {
		const struct syscall *syscall = syscall_by_number(ABI_NATIVE, number);

		if (!syscall || !syscall_set_has(calls, ABI_NATIVE, number) ||
		    !recording_omits_call(run, ABI_NATIVE, number))
			continue;
		if (count++ < LISTED_CALLS)
			buffer_printf(&names, "%s%s", names.length ? ", " : "", syscall->name);
	}
	if (count > LISTED_CALLS)
		buffer_printf(&names, " and %u more", count - LISTED_CALLS);
	if (count)
		say("%s: calls that -e trace= left out were not recorded: %s", settings->replay,
		    buffer_string(&names));
}

static void check_outcomes(const struct settings *settings, const struct recording_settings *run)
{
	const struct selection *selection = &settings->selection;

	if ((selection->statuses & STATUS_ANY) != STATUS_ANY &&
	    selection->statuses & run->omitted_statuses)
		say("%s: calls that -z, -Z or -e status= left out were not recorded",
		    settings->replay);
	else if (run->filtered_by_outcome && (selection->errors_given || selection->min_wall_ns))
		say("%s: calls that were left out for their outcome or duration were not recorded",
		    settings->replay);
}

/* The death of a thread is stored whatever its signal, so the run's choice is applied again. */
static void fit_signals(struct settings *settings, const struct recording_settings *run)
{
	struct number_set *signals = &settings->selection.signals;
	bool is_chosen = !signals->inverted || signals->count;
	bool is_missing = false;

	if (!run->omitted_signals)
		return;

	struct number_set both = {.members = xcalloc(RECORDED_SIGNAL_COUNT, sizeof(uint32_t))};
	for (uint32_t signal = 1; signal <= RECORDED_SIGNAL_COUNT; signal++) {
		if (!number_set_has(signals, signal))
			continue;
		if (run->omitted_signals >> (signal - 1) & 1)
			is_missing = true;
		else
			both.members[both.count++] = signal;
	}
	if (is_chosen && is_missing)
		say("%s: signals that -e signal= left out were not recorded", settings->replay);
	number_set_release(signals);
	*signals = both;
}

static void show_additions(struct settings *settings, const struct recording_settings *run)
{
	static const char *any_marker[] = {"*"};
	struct selection *selection = &settings->selection;

	settings->format.locks |= run->has_locks;
	settings->format.schedules |= run->has_schedules;
	selection->samples |= run->has_samples;
	if (!selection->minor_faults && !selection->major_faults) {
		selection->minor_faults = run->has_minor_faults;
		selection->major_faults = run->has_major_faults;
	}
	if (!selection->marker_count && run->markers.count) {
		selection->markers = any_marker;
		selection->marker_count = ARRAY_LENGTH(any_marker);
	}
}

void recording_fit(struct settings *settings, const struct recording_settings *run)
{
	refuse_output_over(settings, settings->replay);
	if (settings->diff)
		refuse_output_over(settings, settings->diff);
	fit_details(settings, run);
	fit_stacks(settings, run);
	if (settings->tracer.follow_forks && !run->follows_forks)
		say("%s: there are no other threads or children: it was recorded without -f",
		    settings->replay);
	check_calls(settings, run);
	recorded_paths_fit(settings, run);
	check_outcomes(settings, run);
	fit_signals(settings, run);
	show_additions(settings, run);
}

static bool has_room_for_progress(const struct settings *settings,
				  const struct destination *destination)
{
	const char *terminal = getenv("TERM");
	bool may_show_trace = destination->reader ||
			      (settings_want_trace(settings) && !settings->format.separate_files &&
			       isatty(destination->output.fd));

	return isatty(STDERR_FILENO) && !may_show_trace && !(settings->json && !settings->output) &&
	       !(terminal && strcmp(terminal, "dumb") == 0);
}

void recording_add_helpers(struct settings *settings, const struct recording_settings *run,
			   const struct replay *replay, const struct destination *destination,
			   struct sink_group *sinks)
{
	if (settings->path_count)
		sink_group_add(sinks, recorded_paths_follower_new(settings, run->directory));
	if (has_room_for_progress(settings, destination))
		sink_group_add(sinks, replay_progress_new(replay, &destination->output));
}
