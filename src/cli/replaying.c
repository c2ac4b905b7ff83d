#include "cli/replaying.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "cli/recorded_paths.h"
#include "cli/recording.h"
#include "cli/replay_progress.h"

#define LISTED_CALLS 5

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
	if (decode->extended && !run->has_more)
		say("%s: no more was captured: it was recorded without --decode-more",
		    settings->replay);
	if (recording_wants_dumps(&settings->format) && !run->has_dumps)
		say("%s: data beyond %u bytes was not captured: it was recorded without --read or "
		    "--write",
		    settings->replay, run->string_limit);
	if (format_shows_environment(&settings->format, run->native_abi) && run->omits_environment)
		say("%s: the environment was not captured: it was recorded without -v",
		    settings->replay);
	decode->omits_environment = run->omits_environment;
	decode->fd_details &= run->fd_details;
	decode->pid_details &= run->pid_details;
	decode->extended &= run->has_more;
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
		const struct syscall *syscall = syscall_by_number(run->native_abi, number);

		if (!syscall || !syscall_set_has(calls, run->native_abi, number) ||
		    !recording_omits_call(run, run->native_abi, number))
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

static bool wants_omitted_error(const struct selection *selection,
				const struct recording_settings *run)
{
	if (!selection->errors_given)
		return recording_omits_error(run, 0);
	for (unsigned error = 1; error <= ERRNO_MAX; error++) {
		if (recording_omits_error(run, error) && number_set_has(&selection->errors, error))
			return true;
	}
	return false;
}

/* Here too, a replay without such a filter asks for whatever was recorded. */
static void check_outcomes(const struct settings *settings, const struct recording_settings *run)
{
	const struct selection *selection = &settings->selection;
	unsigned statuses = selection->errors_given ? STATUS_FAILED : selection->statuses;

	if (statuses == STATUS_ANY && !selection->min_wall_ns)
		return;
	if (statuses & run->omitted_statuses)
		say("%s: calls that -z, -Z or -e status= left out were not recorded",
		    settings->replay);
	if (wants_omitted_error(selection, run))
		say("%s: calls that --errno left out were not recorded", settings->replay);
	if (selection->min_wall_ns < run->min_wall_ns)
		say("%s: calls that --min-duration left out were not recorded", settings->replay);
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

void replaying_fit(struct settings *settings, const struct recording_settings *run)
{
	fit_details(settings, run);
	fit_stacks(settings, run);
	if (settings->run.tracer.follow_forks && !run->follows_forks)
		say("%s: there are no other threads or children: it was recorded without -f",
		    settings->replay);
	if (run->is_narrowed)
		say("%s: calls that --only, --since or --grep left out were not recorded",
		    settings->replay);
	check_calls(settings, run);
	recorded_paths_fit(settings, run);
	check_outcomes(settings, run);
	fit_signals(settings, run);
	show_additions(settings, run);
}

void replaying_add_helpers(struct settings *settings, const struct recording_settings *run,
			   const struct replay *replay, const struct destination *destination,
			   struct dispatcher *sinks)
{
	if (settings->path_count)
		dispatcher_add(sinks, recorded_paths_follower_new(settings, run->directory));
	replay_progress_add(sinks, replay, settings, destination);
}
