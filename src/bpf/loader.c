#include "bpf/loader.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <unistd.h>

#include "base/background_job.h"
#include "base/capabilities.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/kernel_version.h"
#include "base/memory.h"
#include "bpf/kernel_types.h"
#include "bpf/planning.h"
#include "generated/capture.skel.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include <sys/mman.h>

#define BTF_PATH "/sys/kernel/btf/vmlinux"

struct loaded {
	struct capture_bpf *object;
	int cpu_count;
};

static bool may(unsigned capability)
{
	return capability_is_effective(capability) || capability_is_effective(CAP_SYS_ADMIN);
}

void loader_require_support(const struct capture_options *options, const char *option)
{
	if (!kernel_is_at_least(5, 17))
		die("%s needs Linux 5.17 or later; this is %s", option, kernel_release());
	if (access(BTF_PATH, R_OK) < 0)
		die_error(errno, "%s needs the kernel's BTF: " BTF_PATH, option);
	if (may(CAP_BPF) && may(CAP_PERFMON))
		return;
	if (geteuid() == 0)
		die("%s needs CAP_BPF and CAP_PERFMON, which root lacks here", option);
	die("%s needs root%s", option,
	    options->mode == CAPTURE_NO_STOP ? ", or CAP_BPF and CAP_PERFMON" : "");
}

static struct capture_settings settings_for(const struct capture_options *options)
{
	const struct selection *selection = options->selection;
	struct capture_settings settings = {
		.page_size = (uint64_t)getpagesize(),
		.brakes = options->mode == CAPTURE_FAST,
		.follows_forks = options->follows_forks,
		.counts = options->counts,
		.has_stacks = options->has_stacks || options->has_locks,
		.has_locks = options->has_locks,
		.tracks_mappings = options->has_stacks,
		.has_kernel_frames = options->has_kernel_frames,
		.has_schedules = options->has_schedules,
		.describes_files = options->decode.fd_details & ~(unsigned)FD_DETAIL_PATH,
		.completion_has_entry = kernel_is_at_least(6, 13),
		/* An operation would take the draft in which its io_uring_enter waits. */
		.defers = selection_depends_on_outcome(selection) && !options->has_operations,
		.wants_successes =
			selection->statuses & STATUS_SUCCESSFUL && !selection->errors_given,
		.min_wall_ns = selection->min_wall_ns,
	};

	for (unsigned error = 0; error < 64 * ARRAY_LENGTH(settings.wanted_errors); error++) {
		if (selection->statuses & STATUS_FAILED &&
		    (!selection->errors_given || number_set_has(&selection->errors, error)))
			settings.wanted_errors[error / 64] |= UINT64_C(1) << error % 64;
	}
	for (int signal = 1; signal <= 64 && !options->counts; signal++)
		settings.wanted_signals |= (uint64_t)selection_wants_signal(selection, signal)
					   << (signal - 1);
	return settings;
}

/* Every process pays for a hook, so only those that the run needs are loaded. */
static void choose_programs(struct capture_bpf *object, const struct capture_options *options)
{
	bool is_alone = options->mode == CAPTURE_NO_STOP;
	bool wants_signals = is_alone && object->rodata->settings.wanted_signals;
	bool wants_frames = options->has_schedules || options->has_kernel_frames;

	bpf_program__set_autoload(object->progs.utrace_fork, is_alone && options->follows_forks);
	bpf_program__set_autoload(object->progs.utrace_exec, is_alone);
	bpf_program__set_autoload(object->progs.utrace_end, is_alone);
	bpf_program__set_autoload(object->progs.utrace_signal, wants_signals);
	bpf_program__set_autoload(object->progs.utrace_send, wants_signals);
	bpf_program__set_autoload(object->progs.utrace_switch,
				  wants_frames || options->measures_cpu);
	bpf_program__set_autoload(object->progs.utrace_wakeup, options->has_schedules);
	bpf_program__set_autoload(object->progs.utrace_symbol, wants_frames);
	bpf_program__set_autoload(object->progs.utrace_submit, options->has_operations);
	bpf_program__set_autoload(object->progs.utrace_complete, options->has_operations);
	if (!options->has_operations)
		bpf_map__set_max_entries(object->maps.submissions, 1);
}

static void run_once(const struct bpf_program *program)
{
	LIBBPF_OPTS(bpf_test_run_opts, nothing);

	if (bpf_prog_test_run_opts(bpf_program__fd(program), &nothing) < 0)
		die_error(errno, "cannot run a BPF program");
}

__attribute__((format(printf, 2, 0))) static int
print_warning(enum libbpf_print_level level, const char *format, va_list arguments)
{
	return level == LIBBPF_WARN ? vfprintf(stderr, format, arguments) : 0;
}

/* Without /proc, libbpf has no name for our file, and takes the slow way. */
static struct capture_bpf *open_object(int types)
{
	AUTO_BUFFER struct buffer path = {0};
	LIBBPF_OPTS(bpf_object_open_opts, how,
		    .btf_custom_path = proc_is_usable() && proc_base() == AT_FDCWD
					       ? proc_fd_link(&path, PROC_SELF, types)
					       : NULL);
	struct capture_bpf *object = capture_bpf__open_opts(&how);

	if (!object)
		die_error(errno, "cannot open the BPF programs");
	kernel_types_write(types, bpf_object__btf(object->obj));
	return object;
}

struct compilation {
	const struct capture_options *options;
	struct plans plans;
	struct plan_step steps[PLAN_STEP_LIMIT];
	size_t step_count;
};

static void compile(void *argument)
{
	struct compilation *work = argument;

	work->step_count = plans_compile(&work->plans, work->steps, work->options);
}

static void install_plans(struct capture_bpf *object, const struct compilation *work)
{
	void *steps = mmap(NULL, sizeof work->steps, PROT_READ | PROT_WRITE, MAP_SHARED,
			   bpf_map__fd(object->maps.steps), 0);

	if (steps == MAP_FAILED)
		die_error(errno, "cannot map the capture plans");
	memcpy(steps, work->steps, work->step_count * sizeof *work->steps);
	munmap(steps, sizeof work->steps);
	object->bss->plans = work->plans;
}

struct loaded *loader_load(const struct capture_options *options)
{
	struct loaded *loaded = xcalloc(1, sizeof *loaded);
	AUTO_FREE struct compilation *work = xcalloc(1, sizeof *work);
	AUTO_CLOSE int types = memfd_create("btf", MFD_CLOEXEC);
	struct background_job compiler;

	work->options = options;
	background_job_start(&compiler, compile, work);
	libbpf_set_print(options->debug ? print_warning : NULL);

	struct capture_bpf *object = loaded->object = open_object(types);

	loaded->cpu_count = libbpf_num_possible_cpus();
	object->rodata->settings = settings_for(options);
	choose_programs(object, options);
	if (options->counts)
		bpf_map__set_max_entries(object->maps.totals, ARRAY_LENGTH(work->plans.calls));
	if (capture_bpf__load(object) < 0)
		die("the kernel refuses the BPF programs: %s%s", strerror(errno),
		    errno == EPERM ? "; a container, lockdown or a security policy may forbid them"
				   : "; -d shows why");
	background_job_await(&compiler, NO_DEADLINE);
	install_plans(object, work);
	run_once(object->progs.utrace_hello);
	if (capture_bpf__attach(object) < 0)
		die_error(errno, "cannot attach the BPF programs");
	return loaded;
}

void loader_unload(struct loaded *loaded)
{
	capture_bpf__destroy(loaded->object);
	free(loaded);
}

volatile struct capture_status *loaded_status(const struct loaded *loaded)
{
	return &loaded->object->bss->status;
}

int loaded_ring(const struct loaded *loaded)
{
	return bpf_map__fd(loaded->object->maps.ring);
}

void loaded_set_target(struct loaded *loaded, pid_t id)
{
	loaded_status(loaded)->target = id;
}

void loaded_set_interpreted(struct loaded *loaded, pid_t pid, bool is_interpreted)
{
	int map = bpf_map__fd(loaded->object->maps.interpreters);

	if (is_interpreted)
		bpf_map_update_elem(map, &pid, &(uint8_t){true}, BPF_ANY);
	else
		bpf_map_delete_elem(map, &pid);
}

void loaded_take_census(struct loaded *loaded, enum census_goal goal, struct buffer *lines)
{
	/* Less than the kernel's buffer, which would visit a task twice if it overflowed. */
	const size_t step = 2048;
	AUTO_CLOSE int fd = bpf_iter_create(bpf_link__fd(loaded->object->links.utrace_census));

	if (fd < 0)
		die_error(errno, "cannot list the tasks");
	loaded_status(loaded)->census_goal = goal;
	for (ssize_t got; (got = read(fd, buffer_reserve(lines, step), step)) > 0 ||
			  (got < 0 && (errno == EAGAIN || errno == EINTR));)
		lines->length += got > 0 ? (size_t)got : 0;
}

static struct timing timing_from(struct kernel_timing timing)
{
	return (struct timing){timing.total_ns, timing.min_ns, timing.max_ns};
}

bool loaded_totals(const struct loaded *loaded, struct call_totals *sum)
{
	AUTO_FREE struct kernel_totals *parts = xcalloc((size_t)loaded->cpu_count, sizeof *parts);
	uint32_t index = sum->abi % PLAN_ABI_COUNT * PLAN_ROW_LIMIT + sum->syscall->row;

	bpf_map_lookup_elem(bpf_map__fd(loaded->object->maps.totals), &index, parts);
	for (const struct kernel_totals *part = parts; part < parts + loaded->cpu_count; part++) {
		if (!part->calls)
			continue;
		timing_add(&sum->system, timing_from(part->cpu), !sum->calls);
		timing_add(&sum->wall, timing_from(part->wall), !sum->calls);
		sum->calls += part->calls;
		sum->errors += part->errors;
	}
	return sum->calls;
}

uint64_t loaded_skipped_hooks(const struct loaded *loaded)
{
	const struct bpf_program *hooks[] = {loaded->object->progs.utrace_enter,
					     loaded->object->progs.utrace_exit};
	uint64_t count = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(hooks); i++) {
		struct bpf_prog_info info = {0};

		bpf_obj_get_info_by_fd(bpf_program__fd(hooks[i]), &info, &(uint32_t){sizeof info});
		count += info.recursion_misses;
	}
	return count;
}

const char *loaded_kernel_symbol(struct loaded *loaded, uint64_t address)
{
	loaded->object->bss->symbol.address = address;
	run_once(loaded->object->progs.utrace_symbol);
	return loaded->object->bss->symbol.answer;
}
