#include "cli/recording.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "cli/destination.h"
#include "record/recorder.h"

#include "cli/output_files.h"
#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than is shown by default, because it cannot be asked for later. */
#define RECORDED_STRING_LIMIT 256

struct link_list {
	char *links[RECORDING_MAX_LIST];
	char *targets[RECORDING_MAX_LIST];
	size_t count;
};

bool recording_wants_dumps(const struct trace_format *format)
{
	return !number_set_is_empty(&format->dumped_reads) ||
	       !number_set_is_empty(&format->dumped_writes);
}

uint32_t recording_string_limit(const struct settings *settings)
{
	return settings->string_limit_given ? settings->format.decode.string_limit
					    : RECORDED_STRING_LIMIT;
}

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
	for (unsigned error = 0; selection->errors_given && error <= ERRNO_MAX; error++) {
		if (!error || !number_set_has(&selection->errors, error))
			run->omitted_errors[error / 8] |= (uint8_t)(1U << error % 8);
	}
	run->min_wall_ns = selection->min_wall_ns;
	run->filtered_by_file =
		selection->path_count || selection->descriptors_given || selection->globs.count;
	run->omitted_locks = selection->hidden_locks;
}

static struct recording_settings describe_run(const struct settings *settings)
{
	const struct selection *selection = &settings->selection;
	const struct trace_format *format = &settings->format;
	bool has_command = *settings->command;
	struct recording_settings run = {
		.native_abi = arch_host()->native,
		.follows_forks = settings->run.tracer.follow_forks,
		.has_command = has_command,
		.process_count = (uint32_t)settings->run.tracer.pid_count + has_command,
		.is_snapshot = settings->is_snapshot,
		.string_limit = recording_string_limit(settings),
		.has_stacks = settings_need_stacks(settings),
		.stack_detail = format->stack_detail,
		.fd_details = format->decode.fd_details | FD_DETAIL_PATH,
		.pid_details = format->decode.pid_details | PID_DETAIL_NAME,
		.has_new_namespaces = format->decode.new_namespaces,
		.has_more = format->decode.extended,
		.has_dumps = recording_wants_dumps(format),
		.omits_environment = !format_shows_environment(format, arch_host()->native),
		.has_locks = format->locks,
		.has_schedules = format->schedules,
		.has_minor_faults = selection->minor_faults,
		.has_major_faults = selection->major_faults,
		.has_samples = selection->samples,
		.has_operations = settings->run.shows_operations,
		.is_narrowed =
			selection->only_count || selection->since.kind || selection->is_searched,
		.markers = {selection->markers, selection->marker_count},
		.paths = {settings->paths, settings->path_count},
		.globs = {settings->questions.globs, settings->questions.glob_count},
	};

	describe_omissions(selection, &run);
	return run;
}

/* Takes both texts. TARGET may be NULL. */
static void add_link(struct link_list *list, char *link, char *target)
{
	if (!target || list->count == RECORDING_MAX_LIST) {
		free(link);
		free(target);
		return;
	}
	list->links[list->count] = link;
	list->targets[list->count++] = target;
}

/* Such as /lib, which a replay's patterns are likely to start with. */
static void add_links_in_root(struct link_list *list)
{
	DIR *root = opendir("/");

	if (!root)
		return;
	for (const struct dirent *entry; (entry = readdir(root));) {
		AUTO_BUFFER struct buffer link = {0};
		char target[PATH_MAX];

		if (entry->d_type != DT_LNK)
			continue;
		buffer_printf(&link, "/%s", entry->d_name);
		if (realpath(buffer_string(&link), target))
			add_link(list, xstrdup(buffer_string(&link)), xstrdup(target));
	}
	closedir(root);
}

static void describe_links(struct recording_settings *run, struct link_list *list)
{
	struct path_context here = {.resolve = path_resolve_here};

	for (size_t i = 0; i < run->paths.count; i++)
		add_link(list, xstrdup(run->paths.items[i]), realpath(run->paths.items[i], NULL));
	for (size_t i = 0; i < run->globs.count; i++) {
		size_t length;
		char *target = path_glob_resolve_start(run->globs.items[i], &here, &length);

		add_link(list, xstrndup(run->globs.items[i], length), target);
	}
	add_links_in_root(list);
	run->links = (struct text_list){(const char **)list->links, list->count};
	run->targets = (struct text_list){(const char **)list->targets, list->count};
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

/* With the table of descriptors, it learns where the sockets from before an attach lead. */
static unsigned needs_of_recording(const struct settings *settings)
{
	if (settings->is_snapshot)
		return 0;
	return NEEDS_CIRCUMSTANCES | (settings->run.tracer.pid_count && !settings->run.capture.mode
					      ? NEEDS_DESCRIPTORS | NEEDS_PROCESS
					      : 0);
}

struct sink *recording_start(const struct settings *settings)
{
	const struct trace_format *format = &settings->format;
	struct recording_settings run = describe_run(settings);
	struct recording_extras extras = {needs_of_recording(settings), &format->dumped_reads,
					  &format->dumped_writes,
					  format->decode.pid_details & PID_DETAIL_NAME};
	AUTO_FREE char *directory = getcwd(NULL, 0);
	struct link_list list = {0};

	run.directory = directory;
	describe_links(&run, &list);

	struct sink *recorder =
		recorder_new(open_recording(settings->record), settings->record, &run, &extras);
	for (size_t i = 0; i < list.count; i++) {
		free(list.links[i]);
		free(list.targets[i]);
	}
	return recorder;
}
