#include "facts/file_causes.h"

#include "abi/abi.h"
#include "arch/arch.h"
#include "base/files.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include "symbols/file_worker.h"
#include "symbols/rights.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SCRIPT_LINE_SIZE 256 /* The kernel's BINPRM_BUF_SIZE. */
#define INTERPRETER_DEPTH_LIMIT 5

struct check {
	int root;
	const char *path;
	enum file_intent intent;
	int error;
	struct buffer *cause;
};

/* An O_PATH descriptor, or a negative errno value. */
static int reach(int root, const char *path, int flags)
{
	struct open_how how = {.flags = (unsigned)(O_PATH | O_CLOEXEC | flags),
			       .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);

	return fd < 0 ? -errno : fd;
}

static int error_of(int root, const char *path, int flags)
{
	AUTO_CLOSE int fd = reach(root, path, flags);

	return fd < 0 ? -fd : 0;
}

/* Adds "THING (mode 0700, owner 0) WORDS" and returns true, if the file refuses that access. */
static bool refuses(const struct check *check, const char *thing, const char *path, int access,
		    const char *words)
{
	AUTO_CLOSE int fd = reach(check->root, path, 0);
	struct stat file;

	if (fd < 0 || syscall(SYS_faccessat2, fd, "", access, AT_EACCESS | AT_EMPTY_PATH) == 0 ||
	    errno != EACCES || fstat(fd, &file) < 0)
		return false;
	buffer_printf(check->cause, "%s %s (mode %04o, owner %u) %s", thing, path,
		      file.st_mode & ~S_IFMT, file.st_uid, words);
	return true;
}

/* Leaves in FOLDER the last one on the path that has been reached. True if that is the end. */
static bool check_folders(const struct check *check, struct buffer *folder)
{
	buffer_add_char(folder, '/');
	for (const char *slash = check->path; slash;) {
		if (check->error == EACCES &&
		    refuses(check, "the folder", buffer_string(folder), X_OK, "may not be entered"))
			return false;
		if (!(slash = strchr(slash + 1, '/')))
			break;
		folder->length = 0;
		buffer_add(folder, check->path, (size_t)(slash - check->path));

		int error = error_of(check->root, buffer_string(folder), O_DIRECTORY);
		/* A search along PATH meets many folders that do not exist. */
		if (error == check->error && error != EACCES && check->intent != INTENT_RUN)
			buffer_printf(check->cause,
				      error == ENOENT ? "the folder %s does not exist"
						      : "%s is not a folder",
				      buffer_string(folder));
		if (error)
			return false;
	}
	return true;
}

/* Programs */

static bool read_loader(int fd, struct buffer *loader, bool *is_foreign)
{
	Elf *elf = elf_version(EV_CURRENT) == EV_NONE ? NULL : elf_begin(fd, ELF_C_READ, NULL);
	GElf_Ehdr header = {0};
	GElf_Phdr segment;

	*is_foreign = gelf_getehdr(elf, &header) &&
		      header.e_machine != arch_host()->refused_machine &&
		      !abi_is_kin(abi_of_elf_machine(header.e_machine), arch_host()->native);
	for (int i = 0; i < header.e_phnum && gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type == PT_INTERP && segment.p_filesz <= PATH_MAX &&
		    pread(fd, buffer_reserve(loader, PATH_MAX), segment.p_filesz,
			  (off_t)segment.p_offset) == (ssize_t)segment.p_filesz)
			loader->length = strnlen(loader->data, segment.p_filesz);
	}
	elf_end(elf);
	return loader->length;
}

/* What the kernel runs for the program: "interpreter", "loader" or NULL. */
static const char *read_runner(const struct check *check, const char *path, struct buffer *runner)
{
	AUTO_CLOSE int handle = reach(check->root, path, 0);
	AUTO_CLOSE int fd = handle < 0 ? -1 : proc_reopen(handle);
	char line[SCRIPT_LINE_SIZE + 1] = {0};
	bool is_foreign;

	runner->length = 0;
	if (pread(fd, line, SCRIPT_LINE_SIZE, 0) > 2 && line[0] == '#' && line[1] == '!') {
		const char *name = line + 2 + strspn(line + 2, " \t");

		buffer_add(runner, name, strcspn(name, " \t\n"));
		return "interpreter";
	}

	bool has_loader = read_loader(fd, runner, &is_foreign);
	if (is_foreign && check->error == ENOEXEC)
		buffer_printf(check->cause, "%s is for another kind of processor", path);
	return has_loader && !is_foreign ? "loader" : NULL;
}

static bool may_not_run(const struct check *check, const char *thing, const char *path)
{
	AUTO_CLOSE int fd = reach(check->root, path, 0);
	struct statvfs system;
	struct stat file;

	if (fstat(fd, &file) == 0 && !S_ISREG(file.st_mode))
		buffer_printf(check->cause, "%s is not a regular file", path);
	else if (fstatvfs(fd, &system) == 0 && system.f_flag & ST_NOEXEC)
		buffer_printf(check->cause, "%s is on a file system that is mounted noexec", path);
	return check->cause->length || refuses(check, thing, path, X_OK, "may not be run");
}

static void check_program(const struct check *check)
{
	AUTO_BUFFER struct buffer runner = {0};
	AUTO_BUFFER struct buffer program = {0};
	const char *kind;

	buffer_add_text(&program, check->path);
	if (check->error == ENOENT && error_of(check->root, check->path, 0) == ENOENT &&
	    !error_of(check->root, check->path, O_NOFOLLOW))
		buffer_printf(check->cause, "%s is a link to a file that does not exist",
			      check->path);
	for (int depth = 0; depth < INTERPRETER_DEPTH_LIMIT; depth++) {
		if ((check->error == EACCES &&
		     may_not_run(check, depth ? "the interpreter" : "the file",
				 buffer_string(&program))) ||
		    !(kind = read_runner(check, buffer_string(&program), &runner)) ||
		    *buffer_string(&runner) != '/')
			return;
		if (check->error == ENOENT &&
		    error_of(check->root, buffer_string(&runner), 0) == ENOENT) {
			buffer_printf(check->cause, "its %s %s does not exist%s", kind,
				      buffer_string(&runner),
				      runner.data[runner.length - 1] == '\r'
					      ? "; the script has Windows line ends"
					      : "");
			return;
		}
		SWAP(program, runner);
	}
}

/* Jobs */

static int run_check(const void *context)
{
	const struct check *check = context;
	enum file_intent intent = check->intent;
	AUTO_BUFFER struct buffer folder = {0};

	if (!check_folders(check, &folder))
		return -1;
	if (intent == INTENT_RUN)
		check_program(check);
	else if (check->error != EACCES || intent == INTENT_FIND)
		return -1;
	else if (intent == INTENT_READ)
		refuses(check, "the file", check->path, R_OK, "may not be read");
	else if (intent == INTENT_CHANGE_FOLDER ||
		 (intent == INTENT_CREATE && error_of(check->root, check->path, 0) == ENOENT))
		refuses(check, "the folder", buffer_string(&folder), W_OK, "may not be changed");
	else
		refuses(check, "the file", check->path, W_OK, "may not be written");
	return -1;
}

static void find_cause(struct file_job *job)
{
	AUTO_BUFFER struct buffer cause = {0};
	AUTO_CLOSE int root = proc_open(job->tid, "root", O_PATH);

	if (root >= 0)
		open_with_rights_of(job->tid, run_check,
				    &(struct check){root, job->path,
						    (enum file_intent)(job->choice & UINT8_MAX),
						    job->choice >> CHAR_BIT, &cause});
	snprintf(job->path, sizeof job->path, "%s", buffer_string(&cause));
}

void file_cause_find(pid_t tid, const char *path, enum file_intent intent, int error,
		     struct buffer *cause)
{
	struct file_job job;

	file_job_init(&job, find_cause, tid, path);
	job.choice = error << CHAR_BIT | (int)intent;
	if (*job.path == '/' && file_job_run(&job))
		buffer_add_text(cause, job.path);
}

static void look_for_file(struct file_job *job)
{
	AUTO_CLOSE int root = proc_open(job->tid, "root", O_PATH);

	job->verdict = root >= 0 && error_of(root, job->path, 0) == ENOENT;
}

bool file_is_missing(pid_t tid, const char *path)
{
	struct file_job job;

	/* What these hold depends on who asks. */
	if (*path != '/' || strncmp(path, "/dev/", 5) == 0 || strncmp(path, "/proc/", 6) == 0)
		return false;
	file_job_init(&job, look_for_file, tid, path);
	return file_job_run(&job) && job.verdict;
}
