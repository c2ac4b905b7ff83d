/* --fast, --no-stop and --kernel-frames. */
#include <linux/capability.h>

#include "arch/arch.h"
#include "base/capabilities.h"
#include "base/diagnostics.h"
#include "base/kernel_version.h"
#include "bpf/capture.h"
#include "cli/engines.h"
#include "cli/feature.h"
#include "cli/recording.h"
#include "config.h"

static void choose(struct settings *settings, enum capture_mode mode)
{
	if (settings->run.capture.mode && settings->run.capture.mode != mode)
		die("--fast and --no-stop cannot be used together: one waits where the other "
		    "loses");
	settings->run.capture.mode = mode;
}

static void set_fast(struct settings *settings, UNUSED const struct given *given)
{
	choose(settings, CAPTURE_FAST);
}

static void set_no_stop(struct settings *settings, UNUSED const struct given *given)
{
	choose(settings, CAPTURE_NO_STOP);
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Tracing with BPF (needs root)"),
	{0, "fast", NULL, DOES(set_fast), OUR_OWN, NULL,
	 "the same trace, without a stop at each call"},
	{0, "no-stop", NULL, DOES(set_no_stop), OUR_OWN, NULL,
	 "never make the program wait; mark what is lost"},
	{0, "kernel-frames", NULL, SETS(run.capture.has_kernel_frames), OUR_OWN, NULL,
	 "stacks begin where the call blocked in the kernel;\nimplies -k, and --fast unless --no-stop is given"},
	{0},
};
/* clang-format on */

static void refuse_if(bool given, const char *what, const char *option, const char *reason)
{
	if (given)
		die("%s cannot be used with %s: %s", what, option, reason);
}

static void refuse_misfits(const struct settings *settings, const char *option)
{
	const struct selection *selection = &settings->selection;
	const struct tracer_options *tracer = &settings->run.tracer;
	bool is_alone = settings->run.capture.mode == CAPTURE_NO_STOP;

	refuse_if(settings->replay, "--replay", option, "no program is traced");
	refuse_if(settings->hang.wanted, "--hang", option, "it looks once, and traces no calls");
	refuse_if(settings->tampering, "-e inject= or -e fault=", option,
		  "a call can be changed only at a stop");
	refuse_if(settings->format.decode.kvm || settings->format.decode.contexts,
		  "--kvm or --secontext", option, "they look at a stopped thread");
	refuse_if(settings->filter == FILTER_ASKED_FOR, "--seccomp-bpf", option,
		  "no call stops anyway");
	refuse_if(selection->marker_count || settings->markers.listed, "--usdt", option,
		  "markers need ptrace's stops");
	refuse_if(selection->samples || selection->minor_faults || selection->major_faults,
		  "--sample or --page-faults", option, "use them in a run of their own");
	refuse_if(is_alone && tracer->kill_on_exit, "--kill-on-exit", option, "that needs ptrace");
	refuse_if(is_alone && tracer->detach_on_exec, "-b", option, "that needs ptrace");
}

static void resolve(struct settings *settings)
{
	struct capture_options *capture = &settings->run.capture;
	const char *option = capture->mode == CAPTURE_NO_STOP ? "--no-stop"
			     : capture->mode                  ? "--fast"
							      : "--kernel-frames";

	if (capture->has_kernel_frames) {
		settings->format.stacks |= !settings->reports_need_stacks;
		capture->mode = capture->mode ? capture->mode : CAPTURE_FAST;
	}
	if (!capture->mode)
		return;
	refuse_misfits(settings, option);
	if (!HAVE_BPF)
		die("%s is not available: this utrace was built --without-bpf", option);
	capture_require_support(capture, option);
	if (settings->run.shows_operations && !kernel_is_at_least(6, 4)) {
		if (settings->answers.operations_given)
			die("--io-uring with %s needs Linux 6.4 or later; this is %s", option,
			    kernel_release());
		settings->run.shows_operations = false;
	}
	settings->filter = FILTER_REFUSED;
	settings->run.tracer.needs_no_calls = settings->run.tracer.shows_no_calls = true;
}

const struct feature engines_feature = {.options = options, .resolve = resolve};

bool engines_could_help(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;

	return HAVE_BPF && !settings->run.capture.mode && !settings->tampering &&
	       !selection->marker_count && !selection->samples && !selection->minor_faults &&
	       !selection->major_faults && capability_is_effective(CAP_PERFMON) &&
	       capability_is_effective(CAP_BPF);
}

static struct decode_options most_decoded(const struct settings *settings, unsigned needs)
{
	struct decode_options decode = settings->format.decode;

	decode.abbreviate &=
		!syscall_set_is_partial(&settings->format.abbreviated) && !settings->record;
	if (needs & NEEDS_DESCRIPTORS)
		decode.fd_details |= FD_DETAIL_PATH | FD_DETAIL_SOCKET;
	if (settings->record) {
		decode.string_limit = recording_string_limit(settings);
		decode.fd_details |= FD_DETAIL_PATH;
		decode.omits_environment =
			!format_shows_environment(&settings->format, arch_host()->native);
	}
	return decode;
}

void engines_fit_sinks(struct settings *settings, const struct sink *sinks)
{
	const struct selection *selection = &settings->selection;
	const struct run_options *run = &settings->run;
	struct capture_options *capture = &settings->run.capture;
	bool selects_by_file =
		selection->path_count || selection->descriptors_given || selection->globs.count;

	capture->selection = selection;
	capture->follows_forks = run->tracer.follow_forks;
	capture->debug = run->tracer.debug;
	capture->call_limit = run->tracer.call_limit;
	capture->decode = most_decoded(settings, sinks->needs);
	capture->dumped_reads = &settings->format.dumped_reads;
	capture->dumped_writes = &settings->format.dumped_writes;
	capture->wants_operands =
		selects_by_file || sinks->needs & (NEEDS_OPERANDS | NEEDS_DESCRIPTORS);
	capture->wants_arguments = selects_by_file || !(sinks->spares & SPARES_ARGUMENTS);
	capture->counts = sinks->spares & SPARES_CALLS && !selects_by_file &&
			  !capture->call_limit && !selection->errors_given &&
			  !run->shows_operations;
	capture->has_operations = run->shows_operations;
	capture->measures_cpu = run->tracer.measure_system_time;
	capture->has_stacks = run->tracer.stacks;
	capture->has_locks = run->finds_locks;
	capture->uses_debuginfod = run->uses_debuginfod;
	capture->has_schedules = run->perf.measure_schedules;
	capture->publishes_switches = run->perf.measure_schedules && run->perf.publish_switches;
}
