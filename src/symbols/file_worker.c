#include "symbols/file_worker.h"

#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/files.h"
#include "base/hash.h"
#include "emit/spelling.h"
#include "proc/stall.h"
#include "proc/threads.h"
#include "symbols/side_process.h"

#include <errno.h>
#include <linux/magic.h>
#include <poll.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/statfs.h>
#include <unistd.h>

#define COPY_LIMIT ((off_t)1 << 30)
#define ZFS_MAGIC 0x2fc12fc1
#define BCACHEFS_MAGIC 0xca451a4e

/* One serves all the unwinders. */
static int worker_socket = -1;
static pid_t worker_pid;

void file_job_init(struct file_job *job, void (*work)(struct file_job *job), pid_t tid,
		   const char *path)
{
	size_t length = strnlen(path, sizeof job->path);

	memset(job, 0, offsetof(struct file_job, path));
	job->work = work;
	job->tid = tid;
	job->fd = -1;
	/* A part of a path would name another file. */
	*(char *)mempcpy(job->path, path, length < sizeof job->path ? length : 0) = '\0';
}

void file_job_note_system(struct file_job *job, int fd)
{
	static const uint32_t local[] = {
		EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC,   BTRFS_SUPER_MAGIC, OVERLAYFS_SUPER_MAGIC,
		TMPFS_MAGIC,      RAMFS_MAGIC,       F2FS_SUPER_MAGIC,  EROFS_SUPER_MAGIC_V1,
		SQUASHFS_MAGIC,   MSDOS_SUPER_MAGIC, ZFS_MAGIC,         BCACHEFS_MAGIC,
	};
	struct statfs system = {0};

	fstatfs(fd, &system);
	job->is_local = false;
	for (size_t i = 0; i < ARRAY_LENGTH(local); i++)
		job->is_local |= (uint32_t)system.f_type == local[i];
}

/* Messages */

union descriptor_message {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static bool send_job(int socket, struct file_job *job)
{
	struct iovec data = {job, offsetof(struct file_job, path) + strlen(job->path) + 1};
	union descriptor_message control = {.room = {0}};
	struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};

	if (job->fd >= 0) {
		control.header.cmsg_len = CMSG_LEN(sizeof job->fd);
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		memcpy(CMSG_DATA(&control.header), &job->fd, sizeof job->fd);
		message.msg_control = &control;
		message.msg_controllen = sizeof control;
	}
	return sendmsg(socket, &message, MSG_NOSIGNAL) > 0;
}

static bool receive_job(int socket, struct file_job *job)
{
	struct iovec data = {job, sizeof *job};
	union descriptor_message control;
	struct msghdr message = {.msg_iov = &data,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof control};

	if (recvmsg(socket, &message, MSG_CMSG_CLOEXEC) <= 0)
		return false;
	job->fd = -1;
	if (message.msg_controllen >= CMSG_LEN(sizeof job->fd))
		memcpy(&job->fd, CMSG_DATA(&control.header), sizeof job->fd);
	return true;
}

/* The worker */

/* Takes FD over. Even closing it would wait for its server. */
static int copy_to_memory(int fd)
{
	AUTO_CLOSE int original = fd;
	off_t size = lseek(original, 0, SEEK_END), done = 0;
	int copy = size <= COPY_LIMIT ? memfd_create("copy", MFD_CLOEXEC) : -1;

	while (done < size && sendfile(copy, original, &done, (size_t)(size - done)) > 0)
		continue;
	if (done == size)
		return copy;
	close_variable(&copy);
	return -1;
}

static void serve(int socket)
{
	static struct file_job job;
	pid_t pid = getpid();

	/* Or a copy would be ours to die of. */
	signal(SIGXFSZ, SIG_IGN);
	write_all(socket, &pid, sizeof pid);
	while (receive_job(socket, &job)) {
		job.work(&job);
		if (job.fd >= 0)
			file_job_note_system(&job, job.fd);
		if (job.fd >= 0 && !job.is_local)
			job.fd = copy_to_memory(job.fd);
		send_job(socket, &job);
		close_variable(&job.fd);
	}
}

/* The tracer */

static void dismiss_worker(void)
{
	close_variable(&worker_socket);
	worker_socket = -1;
}

static bool start_worker(void)
{
	/* After "unshare -p" it would be the program's child, and see other pids than we do. */
	if (!proc_children_share_pids())
		return false;
	worker_socket = side_process_start(SOCK_SEQPACKET, serve);
	if (read_all(worker_socket, &worker_pid, sizeof worker_pid) != sizeof worker_pid)
		dismiss_worker();
	return worker_socket >= 0;
}

static bool answers_within(UNUSED struct awaited_work *work, uint64_t ns)
{
	uint64_t end_ns = clock_ns(CLOCK_MONOTONIC) + ns;
	struct pollfd answer = {.fd = worker_socket, .events = POLLIN};

	/* The alarm interrupts this often. */
	while (poll(&answer, 1, (int)(ns / NS_PER_MS)) < 0 && errno == EINTR)
		ns = end_ns - min_u64(clock_ns(CLOCK_MONOTONIC), end_ns);
	return answer.revents;
}

static uint64_t place_of(const struct file_job *job)
{
	const char *slash = strrchr(job->path, '/');
	uint64_t place = job->region.device;

	for (const char *at = job->path; !job->region.device && slash && at <= slash; at++)
		place = hash_mix(place, (uint8_t)*at);
	return place;
}

static void give_up_on(const struct file_job *job)
{
	static bool has_said_so;
	AUTO_BUFFER struct buffer path = {0};

	kill(worker_pid, SIGKILL);
	dismiss_worker();
	spell_string(&path, bytes_of(job->path), STRINGS_OCTAL, false);
	if (!has_said_so)
		say("%s: its file system does not answer, so what is in its files may be missing",
		    buffer_string(&path));
	has_said_so = true;
}

bool file_job_run(struct file_job *job)
{
	uint64_t place = place_of(job);

	if (stall_is_recent(place))
		return false;
	if (worker_socket >= 0 || start_worker()) {
		struct awaited_work work = {answers_within, worker_pid, true, place};
		bool is_sent = send_job(worker_socket, job);

		if (is_sent && !stall_await(&work)) {
			give_up_on(job);
			return false;
		}
		if (is_sent && receive_job(worker_socket, job))
			return true;
		dismiss_worker();
	}
	/* There is no process to be had, or someone has killed it. */
	job->work(job);
	return true;
}
