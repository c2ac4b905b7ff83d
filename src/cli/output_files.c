#include "cli/output_files.h"

#include "base/diagnostics.h"
#include "base/files.h"
#include "base/memory.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct claim {
	struct stat file;
	const char *what; /* For an output, its option. */
	bool is_output;
	bool is_recording;
	bool is_standard; /* Written through stdout or stderr, and so in turn with the others. */
};

/* Outputs are opened in many places, and are one matter. */
static struct claim *claims;
static size_t claim_count, claim_capacity;

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static bool is_file_of(const struct stat *file, int fd)
{
	struct stat other;

	return fstat(fd, &other) == 0 && is_same(file, &other);
}

bool is_same_file(int a, int b)
{
	struct stat file;

	return fstat(a, &file) == 0 && is_file_of(&file, b);
}

static void add_claim(struct claim claim)
{
	claims = array_grow(claims, claim_count, &claim_capacity, sizeof claim);
	claims[claim_count++] = claim;
}

void output_files_protect(const char *name, const char *what)
{
	struct claim claim = {.what = what};
	int result =
		strcmp(name, "-") == 0 ? fstat(STDIN_FILENO, &claim.file) : stat(name, &claim.file);

	if (result == 0 && S_ISREG(claim.file.st_mode) && claim.file.st_size)
		add_claim(claim);
}

static bool is_executable(const char *name, const struct stat *file)
{
	char start[4] = {0};

	if (!S_ISREG(file->st_mode) || !file->st_size)
		return false;
	/* Some file systems give every file every permission. */
	if (file->st_mode & 0111 && !(file->st_mode & S_IWOTH))
		return true;

	AUTO_CLOSE int fd = open(name, O_RDONLY | O_CLOEXEC);
	read_all(fd, start, sizeof start);
	return memcmp(start, "\177ELF", 4) == 0 || memcmp(start, "#!", 2) == 0;
}

static void refuse_conflict(const struct claim *ours, const struct claim *other, const char *name)
{
	if (!is_same(&ours->file, &other->file) || S_ISCHR(ours->file.st_mode))
		return;
	if (!other->is_output)
		die("%s would overwrite %s '%s'", ours->what, other->what, name);
	if (ours->is_recording || other->is_recording ||
	    (S_ISREG(ours->file.st_mode) && !ours->is_standard))
		die("%s would overwrite the file of %s, '%s'", ours->what, other->what, name);
}

/* A second opening of that file would have an offset of its own, and write over the program's. */
static int standard_fd_of(const struct stat *file)
{
	if (S_ISCHR(file->st_mode) || S_ISFIFO(file->st_mode))
		return -1;
	return is_file_of(file, STDERR_FILENO)   ? STDERR_FILENO
	       : is_file_of(file, STDOUT_FILENO) ? STDOUT_FILENO
						 : -1;
}

int output_files_open(const char *option, const char *name, enum output_manner manner)
{
	struct claim claim = {
		.what = option, .is_output = true, .is_recording = manner == OUTPUT_IS_RECORDING};
	bool exists = (name ? stat(name, &claim.file) : fstat(STDOUT_FILENO, &claim.file)) == 0;
	int standard = !name ? STDOUT_FILENO : exists ? standard_fd_of(&claim.file) : -1;

	claim.is_standard = standard >= 0;
	if (exists && !claim.is_standard && is_executable(name, &claim.file))
		die("%s would overwrite the executable '%s'; is a file name missing?", option,
		    name);
	for (size_t i = 0; exists && i < claim_count; i++)
		refuse_conflict(&claim, &claims[i], name ? name : "-");
	if (claim.is_recording && exists && !S_ISCHR(claim.file.st_mode) &&
	    is_file_of(&claim.file, STDERR_FILENO))
		die("%s would share '%s' with stderr", option, name ? name : "-");

	/* The tracer lets go of the standard descriptors themselves. */
	int fd = claim.is_standard ? fcntl(standard, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
				   : open(name,
					  O_WRONLY | O_CREAT | O_CLOEXEC |
						  (manner == OUTPUT_APPENDS ? O_APPEND : O_TRUNC),
					  claim.is_recording ? 0600 : 0666);
	if (fd >= 0 && fstat(fd, &claim.file) == 0)
		add_claim(claim);
	return fd;
}
