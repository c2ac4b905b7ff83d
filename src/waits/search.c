#include "waits/search.h"

#include "base/capabilities.h"
#include "base/files.h"
#include "base/memory.h"
#include "proc/descriptors.h"
#include "proc/threads.h"

#include <signal.h>
#include <sys/sysmacros.h>
#include <unistd.h>

struct resource *search_add(struct search *search, enum resource_kind kind, int fd,
			    const char *name, const char *detail)
{
	return resources_add(search->found, &(struct resource){.kind = kind,
							       .fd = fd,
							       .name = name,
							       .detail = detail,
							       .figures = {NO_FIGURE, NO_FIGURE,
									   NO_FIGURE, NO_FIGURE}});
}

void resource_add_holder(struct search *search, struct resource *resource, pid_t pid)
{
	const struct census_process *process = census_process(search->census, pid);
	size_t count = resource->holder_count;

	for (size_t i = 0; i < count; i++) {
		if (resource->holders[i].pid == pid)
			return;
	}
	if (pid <= 0 || count == HOLDER_LIMIT) {
		resource->escapes |= ESCAPE_UNSEEN_HOLDER;
		return;
	}
	resource->holders =
		xreallocarray(resource->holders, ++resource->holder_count, sizeof(struct holder));
	resource->holders[count] = (struct holder){.pid = pid};
	if (process)
		memcpy(resource->holders[count].name, process->is.name, sizeof process->is.name);
}

/* The first process of a container may have been given it from outside. */
static bool may_have_passed_it(struct search *search, pid_t pid)
{
	return census_has_hidden_kin(search->census, pid) ||
	       (pid == 1 && !proc_sees_all_processes());
}

void resource_note_unseen_holders(struct search *search, struct resource *resource, uid_t owner)
{
	bool is_unseen = !resource->holder_count ||
			 (owner != geteuid() && !capability_is_effective(CAP_SYS_PTRACE)) ||
			 may_have_passed_it(search, search->waiter->process);

	for (size_t i = 0; i < resource->holder_count && !is_unseen; i++)
		is_unseen = may_have_passed_it(search, resource->holders[i].pid);
	resource->escapes |= is_unseen ? ESCAPE_UNSEEN_HOLDER : 0;
}

bool search_catches(const struct search *search, int signal)
{
	return proc_signal_disposition(search->waiter->tid, signal) == SIGNAL_CAUGHT;
}

static bool is_python(pid_t tid)
{
	AUTO_BUFFER struct buffer program = {0};

	proc_read_link(tid, "exe", &program);
	return strncmp(base_name(buffer_string(&program)), "python", strlen("python")) == 0;
}

/* Faults do not come during a wait, glibc has two signals for itself, and Python always has SIGINT.
 */
static bool is_awaitable(pid_t tid, int signal)
{
	return signal != SIGSEGV && signal != SIGBUS && signal != SIGFPE && signal != SIGILL &&
	       signal != SIGABRT && signal != SIGTRAP && signal != SIGSYS && signal != SIGPIPE &&
	       signal != 32 && signal != 33 && (signal != SIGINT || !is_python(tid));
}

void resource_note_own_handlers(const struct search *search, struct resource *resource)
{
	AUTO_BUFFER struct buffer status = {0};
	pid_t tid = search->waiter->tid;

	for (size_t i = 0; i < resource->holder_count; i++) {
		if (resource->holders[i].pid == search->waiter->process)
			proc_read(tid, "status", &status);
	}
	for (int signal = 1; status.length && signal < NSIG; signal++) {
		if (proc_mask_has(&status, "SigCgt", (unsigned)signal - 1) &&
		    is_awaitable(tid, signal))
			resource->escapes |= ESCAPE_SIGNAL;
	}
}

bool search_read(const struct search *search, remote_ptr address, void *into, size_t length)
{
	struct source *source = search->waiter->source;

	return source->read(source, address, into, length) == length;
}

bool holding_is_file(struct holding *holding, const struct statx *file)
{
	struct statx own;

	if (!holding->is_examined && proc_fd_status(holding->process->viewer, holding->fd, &own)) {
		holding->flags = proc_fd_flags(holding->process->viewer, holding->fd);
		holding->inode = own.stx_ino;
		holding->device = makedev(own.stx_dev_major, own.stx_dev_minor);
	}
	holding->is_examined = true;
	return holding->inode == file->stx_ino &&
	       holding->device == makedev(file->stx_dev_major, file->stx_dev_minor);
}
