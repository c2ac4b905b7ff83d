#include "facts/facts.h"

#include "base/clock.h"
#include "facts/pids.h"
#include "facts/sockets.h"
#include "proc/descriptors.h"
#include "proc/threads.h"

#include "facts/contexts.h"
#include "proc/maps.h"
#include "proc/memory.h"
#include "proc/schedstat.h"
#include "symbols/locate.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <net/if.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define COMMAND_LINE_LIMIT 256

static bool look_up_device(pid_t tid, int fd, struct buffer *value)
{
	AUTO_BUFFER struct buffer info = {0};
	struct statx file;

	if (!proc_fd_status(tid, fd, &file) || !(S_ISCHR(file.stx_mode) || S_ISBLK(file.stx_mode)))
		return false;
	value->length = 0;
	buffer_printf(value, "%s %u:%u", S_ISCHR(file.stx_mode) ? "char" : "block",
		      file.stx_rdev_major, file.stx_rdev_minor);

	const char *terminal = file.stx_rdev_major == TTYAUX_MAJOR && proc_fd_info(tid, fd, &info)
				       ? proc_field(&info, "tty-index")
				       : NULL;
	if (terminal)
		buffer_printf(value, " @/dev/pts/%ld", strtol(terminal, NULL, 10));
	return true;
}

static bool look_up_interface(pid_t tid, uint64_t index, struct buffer *value)
{
	char name[IF_NAMESIZE];

	/* In another namespace, the index means an interface that we cannot see. */
	if (!proc_same_namespace(tid, PROC_SELF, "ns/net") ||
	    !if_indextoname((unsigned)index, name))
		return false;
	value->length = 0;
	buffer_add_text(value, name);
	return true;
}

static bool look_up_process(pid_t tid, struct buffer *value)
{
	pid_t process = proc_process_of(tid);

	value->length = 0;
	buffer_add(value, &process, sizeof process);
	return process > 0;
}

static bool look_up_cpu_time(pid_t tid, struct buffer *value)
{
	struct schedstat_file file = {0};
	struct schedstat times = {0};
	bool is_known = schedstat_read(&file, tid, &times) == 0;

	schedstat_close(&file);
	value->length = 0;
	buffer_add(value, &times.cpu_ns, sizeof times.cpu_ns);
	return is_known;
}

static bool look_up_command_line(pid_t tid, struct buffer *value)
{
	bool is_known = proc_read(tid, "cmdline", value) == 0;

	value->length = min_u64(value->length, COMMAND_LINE_LIMIT);
	return is_known;
}

/* Two machines in one process give their CPUs the same names, and then it cannot be told. */
static bool look_up_virtual_cpu(pid_t tid, int fd, struct buffer *value)
{
	static const char prefix[] = "anon_inode:kvm-vcpu:";
	AUTO_BUFFER struct buffer wanted = {0};
	AUTO_BUFFER struct buffer listing = {0};
	AUTO_BUFFER struct buffer name = {0};
	struct region region;
	uint64_t place[2] = {0};
	unsigned count = 0;

	if (!proc_fd_path(tid, fd, &wanted) ||
	    strncmp(buffer_string(&wanted), prefix, strlen(prefix)) != 0 ||
	    proc_read(tid, "maps", &listing) < 0)
		return false;
	for (const char *line = buffer_string(&listing); maps_next(&line, &region, &name);) {
		if (!region.offset && strcmp(buffer_string(&name), buffer_string(&wanted)) == 0) {
			place[0] = region.start;
			count++;
		}
	}
	place[1] = strtoull(buffer_string(&wanted) + strlen(prefix), NULL, 10);
	value->length = 0;
	buffer_add(value, place, sizeof place);
	return count == 1;
}

/* Always false. A process whose memory is closed to us hides its descriptors too. */
static bool explain_refusal(pid_t tid)
{
	if (errno == EACCES)
		remote_memory_is_closed(tid);
	return false;
}

static bool is_named_deleted(pid_t tid, int fd, struct buffer *value)
{
	AUTO_BUFFER struct buffer path = {0};
	AUTO_BUFFER struct buffer in_their_root = {0};
	struct statx file;

	value->length = 0;
	if (!proc_fd_status(tid, fd, &file) || !file.stx_nlink || !proc_fd_path(tid, fd, &path))
		return false;
	/* It may have lost this name and kept another. */
	proc_path(&in_their_root, tid, "root");
	buffer_add_text(&in_their_root, buffer_string(&path));
	return locate_names_inode(buffer_string(&path), file.stx_ino) ||
	       locate_names_inode(buffer_string(&in_their_root), file.stx_ino);
}

bool fact_look_up(pid_t tid, enum fact_kind kind, uint64_t key, struct buffer *value)
{
	bool is_about_fd = kind == FACT_FD_PATH || kind == FACT_SOCKET_ENDS ||
			   kind == FACT_FD_DEVICE || kind == FACT_FD_INFO ||
			   kind == FACT_NAMED_DELETED;

	if (is_about_fd)
		tid = pid_as_we_see_it(tid, (pid_t)(key >> 32));
	switch (kind) {
	case FACT_FD_PATH:
		return (int)key >= 0 &&
		       (proc_fd_path(tid, (int)key, value) || explain_refusal(tid));
	case FACT_NAMED_DELETED:
		return is_named_deleted(tid, (int)key, value);
	case FACT_INTERFACE_NAME:
		return look_up_interface(tid, key, value);
	case FACT_SOCKET_PROTOCOL:
		return socket_protocol(tid, (int)key, value);
	case FACT_GENERIC_FAMILY:
		return generic_family_name((uint16_t)key, value);
	case FACT_NETLINK_FAMILY:
		return socket_netlink_family(tid, (int)key, value);
	case FACT_SOCKET_ENDS:
		return socket_ends(tid, (int)key, value);
	case FACT_FD_DEVICE:
		return look_up_device(tid, (int)key, value);
	case FACT_FD_INFO:
		return proc_fd_info(tid, (int)key, value);
	case FACT_PID_NAME:
		return pid_name(tid, (pid_t)key, value);
	case FACT_OUR_PID:
		return pid_in_our_namespace(tid, "NSpid", (pid_t)key, value);
	case FACT_OUR_PGID:
		return pid_in_our_namespace(tid, "NSpgid", (pid_t)key, value);
	case FACT_OUR_SID:
		return pid_in_our_namespace(tid, "NSsid", (pid_t)key, value);
	case FACT_NAMESPACE:
		return pid_namespace_inode(tid, (pid_t)(key >> 32), (uint32_t)key, value);
	case FACT_BOOT_TIME:
		value->length = 0;
		buffer_add(value, &(uint64_t){clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME)},
			   sizeof(uint64_t));
		return true;
	case FACT_SHARES_PIDS:
		value->length = 0;
		return proc_same_namespace(tid, PROC_SELF, "ns/pid");
	case FACT_PROCESS_ID:
		return look_up_process(tid, value);
	case FACT_CPU_TIME:
		return look_up_cpu_time(tid, value);
	case FACT_COMMAND_LINE:
		return look_up_command_line(tid, value);
	case FACT_VIRTUAL_CPU:
		return look_up_virtual_cpu(tid, (int)key, value);
	case FACT_CONTEXT:
		return context_of_thread(tid, value);
	case FACT_FD_CONTEXT:
		return context_of_descriptor(tid, (int)key, value);
	case FACT_PATH_CONTEXT:
		return context_of_path(tid, (int16_t)(key >> 48), key << 16 >> 16, value);
	case FACT_THREAD_STATE:
	case FACT_FD_CREATED:
	case FACT_GIVEN_NAME:
		return false;
	case FACT_CWD:
		return proc_read_link(tid, "cwd", value) == 0;
	}
	return false;
}
