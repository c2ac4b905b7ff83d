#include "facts/contexts.h"

#include "base/alarm.h"
#include "base/clock.h"
#include "base/files.h"
#include "proc/descriptors.h"
#include "proc/entry.h"
#include "proc/memory.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <selinux/label.h>
#include <selinux/selinux.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The file's server may be the very program that is stopped. */
#define FILE_PATIENCE_NS (200 * NS_PER_MS)

static struct selabel_handle *policy;

bool contexts_are_enforced(void)
{
	return is_selinux_enabled() > 0;
}

bool contexts_load_policy(void)
{
	policy = selabel_open(SELABEL_CTX_FILE, NULL, 0);
	return policy;
}

static void take_context(struct buffer *value, char *context)
{
	buffer_add_text(value, context);
	freecon(context);
}

bool context_of_thread(pid_t tid, struct buffer *value)
{
	char *context;

	value->length = 0;
	/* Otherwise that file of /proc belongs to another security module. */
	if (contexts_are_enforced() && getpidcon(tid, &context) == 0)
		take_context(value, context);
	return value->length;
}

struct question {
	pid_t tid;
	int fd; /* The file, or the directory of a relative name. */
	const char *name;
	struct buffer *value;
};

static void describe_link(const char *link, struct buffer *value)
{
	char path[PATH_MAX];
	struct stat file;
	char *context;

	if (getfilecon(link, &context) < 0)
		return;
	take_context(value, context);

	ssize_t length = policy ? readlink(link, path, sizeof path - 1) : 0;
	if (length <= 0 || stat(link, &file) < 0)
		return;
	path[length] = '\0';
	if (selabel_lookup(policy, &context, path, (int)file.st_mode) == 0) {
		buffer_add_char(value, '\0');
		take_context(value, context);
	}
}

static const char *link_of(struct buffer *link, pid_t tid, int fd)
{
	char name[32];

	snprintf(name, sizeof name, "fd/%d", fd);
	return proc_path(link, tid, fd == AT_FDCWD ? "cwd" : name);
}

static void answer(void *context)
{
	const struct question *question = context;
	AUTO_BUFFER struct buffer link = {0};

	if (!question->name) {
		describe_link(link_of(&link, question->tid, question->fd), question->value);
		return;
	}

	bool is_absolute = *question->name == '/';
	struct open_how how = {.flags = O_PATH | O_CLOEXEC,
			       .resolve =
				       RESOLVE_NO_MAGICLINKS | (is_absolute ? RESOLVE_IN_ROOT : 0)};
	AUTO_CLOSE int directory = open(is_absolute ? proc_path(&link, question->tid, "root")
						    : link_of(&link, question->tid, question->fd),
					O_PATH | O_CLOEXEC);
	AUTO_CLOSE int file =
		(int)syscall(SYS_openat2, directory, question->name, &how, sizeof how);
	if (file >= 0)
		describe_link(link_of(&link, PROC_SELF, file), question->value);
}

static bool ask(struct question question)
{
	question.value->length = 0;
	return alarm_limit_call(answer, &question, FILE_PATIENCE_NS) && question.value->length;
}

bool context_of_descriptor(pid_t tid, int fd, struct buffer *value)
{
	return ask((struct question){tid, fd, NULL, value});
}

bool context_of_path(pid_t tid, int directory, remote_ptr path, struct buffer *value)
{
	char name[PATH_MAX];
	size_t length = remote_read(tid, path, name, sizeof name);

	/* Our own files are at those names. */
	return memchr(name, '\0', length) && !strstr(name, "/proc/self") &&
	       !strstr(name, "/proc/thread-self") &&
	       ask((struct question){tid, directory, name, value});
}
