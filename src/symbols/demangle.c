/*
 * libiberty takes names over 1024 bytes only without its guard against stack overflow, and a short
 * name can expand for ever. So it runs in a process of its own, which such a name ends.
 */
#include "symbols/demangle.h"

#include "base/files.h"
#include "base/memory.h"
#include "symbols/side_process.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <unistd.h>

/* Or libiberty.h would declare it differently from glibc. */
#define HAVE_DECL_BASENAME 1
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

#define NAME_LIMIT (UINT32_C(1) << 20)
#define CPU_LIMIT_US 200000
#define STACK_LIMIT (UINT64_C(128) << 20)

static bool send_all(int fd, const void *data, size_t length)
{
	for (size_t done = 0; done < length;) {
		ssize_t sent = send(fd, (const char *)data + done, length - done, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return false;
		done += sent < 0 ? 0 : (size_t)sent;
	}
	return true;
}

static bool send_name(int fd, const char *name)
{
	AUTO_BUFFER struct buffer message = {0};
	uint32_t length = (uint32_t)strlen(name);

	buffer_add(&message, &length, sizeof length);
	buffer_add(&message, name, length);
	return send_all(fd, message.data, message.length);
}

static bool receive_name(int fd, struct buffer *name)
{
	uint32_t length;

	if (read_all(fd, &length, sizeof length) != sizeof length || length > NAME_LIMIT ||
	    read_all(fd, buffer_reserve(name, length), length) != length)
		return false;
	name->length += length;
	return true;
}

/* Rust's older names are also valid C++. cplus_demangle would link in a second xcalloc. */
static char *readable_form(const char *name)
{
	const int options = DMGL_PARAMS | DMGL_NO_RECURSE_LIMIT;
	char *readable = rust_demangle(name, options);

	return readable ? readable : cplus_demangle_v3(name, options);
}

static void serve(int fd)
{
	AUTO_BUFFER struct buffer name = {0};
	struct rlimit stack;

	if (getrlimit(RLIMIT_STACK, &stack) == 0) {
		stack.rlim_cur = min_u64(stack.rlim_max, STACK_LIMIT);
		setrlimit(RLIMIT_STACK, &stack);
	}
	for (; receive_name(fd, &name); name.length = 0) {
		setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = CPU_LIMIT_US}, NULL);

		AUTO_FREE char *readable = readable_form(buffer_string(&name));
		send_name(fd, readable && strlen(readable) <= NAME_LIMIT ? readable : "");
	}
}

void demangler_release(struct demangler *demangler)
{
	if (demangler->running)
		close(demangler->fd);
	demangler->running = false;
}

bool demangle(struct demangler *demangler, const char *name, struct buffer *text)
{
	size_t old_length = text->length;

	if (name[0] != '_' || (name[1] != 'Z' && name[1] != 'R') || strlen(name) > NAME_LIMIT)
		return false;
	if (!demangler->running) {
		demangler->fd = side_process_start(SOCK_STREAM, serve);
		demangler->running = demangler->fd >= 0;
	}
	if (demangler->running &&
	    !(send_name(demangler->fd, name) && receive_name(demangler->fd, text)))
		demangler_release(demangler);
	return text->length > old_length;
}
