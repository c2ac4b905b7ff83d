#include "cli/destination.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include "cli/output_files.h"
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

void reserve_standard_descriptors(void)
{
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
			die_error(errno, "/dev/null");
	}
}

static int start_reader(const char *command, pid_t *reader)
{
	const char *argv[] = {"sh", "-c", command, NULL};
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		die_error(errno, "pipe");
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);

	int error = posix_spawn(reader, "/bin/sh", &actions, NULL, (char **)argv, environ);
	if (error)
		die_error(error, "Cannot execute '/bin/sh'");
	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	return ends[1];
}

/* As with -o /dev/stdout or /dev/tty: the order of our text and the program's matters there. */
static bool is_shared_with_program(int fd)
{
	struct stat file;

	if (fstat(fd, &file) == 0 && S_ISCHR(file.st_mode))
		return isatty(fd);
	return is_same_file(fd, STDOUT_FILENO) || is_same_file(fd, STDERR_FILENO);
}

/* The files of -ff are made as threads appear, which is too late to refuse to start. */
static void check_folder_of(const char *prefix)
{
	const char *slash = strrchr(prefix, '/');
	AUTO_FREE char *folder =
		slash ? xstrndup(prefix, (size_t)(slash - prefix) + 1) : xstrdup(".");

	if (access(folder, W_OK | X_OK) < 0)
		die_error(errno, "Can't fopen '%s.PID'", prefix);
}

static const char *null_for_dash(const char *name)
{
	return strcmp(name, "-") == 0 ? NULL : name;
}

static void protect_inputs(const struct settings *settings)
{
	if (settings->replay)
		output_files_protect(settings->replay, "the recording");
	if (settings->diff)
		output_files_protect(settings->diff, "the recording");
	/* As the script of an interpreter is. */
	for (char **word = settings->command; *word && word[1]; word++) {
		if (!settings->format.append && null_for_dash(word[1]))
			output_files_protect(word[1], "the command's argument");
	}
}

void destination_open(struct destination *destination, const struct settings *settings)
{
	const char *name = settings->output;
	struct output *output = &destination->output;

	*destination = (struct destination){
		.output = {.fd = STDERR_FILENO,
			   .eager = !settings->replay && !settings->run.capture.mode}};
	protect_inputs(settings);
	if (settings_print_to_stdout(settings)) {
		output->fd = output_files_open("stdout", NULL, OUTPUT_REPLACES);
		output->name = "stdout";
	}
	output->is_beside_messages = !name;
	if (settings->format.separate_files)
		check_folder_of(settings->format.separate_files);
	if (!name || settings->format.separate_files)
		return;

	output->name = name;
	if (*name == '|' || *name == '!')
		output->fd = start_reader(name + 1, &destination->reader);
	else
		output->fd = output_files_open(
			"-o", name, settings->format.append ? OUTPUT_APPENDS : OUTPUT_REPLACES);
	if (output->fd < 0)
		die_error(errno, "Can't fopen '%s'", name);
	output->eager &= is_shared_with_program(output->fd);
}

void destination_close(struct destination *destination)
{
	if (destination->output.fd != STDERR_FILENO)
		close(destination->output.fd);
	buffer_release(&destination->output.pending);
	while (destination->reader && waitpid(destination->reader, NULL, 0) < 0 && errno == EINTR)
		continue;
}

struct output open_report(const char *option, const char *name)
{
	if (!name)
		return (struct output){.fd = -1};

	int fd = output_files_open(option, null_for_dash(name), OUTPUT_REPLACES);
	if (fd < 0)
		die_error(errno, "Can't create '%s'", name);
	return (struct output){.fd = fd, .name = name};
}

int open_recording_for_writing(const char *name)
{
	int fd = output_files_open("--record", null_for_dash(name), OUTPUT_IS_RECORDING);
	struct stat file;

	/* It holds the program's data, so a file that was there before becomes private too. */
	if (fd < 0 || fstat(fd, &file) < 0 ||
	    (null_for_dash(name) && S_ISREG(file.st_mode) && (file.st_mode & 077) &&
	     fchmod(fd, 0600) < 0))
		die_error(errno, "Can't create '%s'", name);
	return fd;
}

int open_recording_for_reading(const char *name)
{
	int fd = strcmp(name, "-") == 0 ? STDIN_FILENO : open(name, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		die_error(errno, "Can't open '%s'", name);
	return fd;
}
