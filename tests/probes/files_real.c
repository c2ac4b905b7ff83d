/* File calls that really run, so that the kernel writes their results. */
#include "files.h"

#include <fcntl.h>
#include <linux/aio_abi.h>
#include <poll.h>
#include <sys/epoll.h>

int main(void)
{
	char *buffer = edge_alloc(1024);
	int *ends = edge_alloc(2 * sizeof *ends);
	uint64_t *offset = EDGE(uint64_t, 1);
	uint32_t *handle = edge_alloc(8 + 128);
	aio_context_t context = 0;

	REQUIRE(raw(SYS_io_setup, 1, &context) == 0);
	probe_begin();
	raw(SYS_mkdir, "folder", 0750);
	int folder = raw(SYS_open, "folder", O_DIRECTORY);
	int file = raw(SYS_openat, folder, "file", O_RDWR | O_CREAT, 0600);
	raw(SYS_write, file, "content", 7);
	raw(SYS_getdents64, folder, buffer, 1024);
	raw(SYS_symlink, "folder/file", "link");
	raw(SYS_readlink, "link", buffer, 1024);
	raw(SYS_fcntl, file, F_SETFL, O_APPEND);
	raw(SYS_fcntl, file, F_GETFL);
	raw(SYS_name_to_handle_at, folder, "file", handle, buffer);

	raw(SYS_pipe2, ends, O_CLOEXEC);
	raw(SYS_poll, EDGE(struct pollfd, ends[0], POLLIN), 1, 0);
	raw(PER_ABI(SYS_sendfile, SYS_sendfile64), ends[1], file, offset, 3);
	raw(SYS_poll, EDGE(struct pollfd, ends[0], POLLIN), 1, -1);
	raw(SYS_pselect6, 32, EDGE(long, 1L << ends[0]), EDGE(long, 1L << ends[1]));
	int epoll = raw(SYS_epoll_create1, EPOLL_CLOEXEC);
	raw(SYS_epoll_ctl, epoll, EPOLL_CTL_ADD, ends[0],
	    EDGE(struct epoll_event, EPOLLIN, {.u64 = 9}));
	raw(SYS_epoll_wait, epoll, buffer, 4, -1);

	struct iocb *request = EDGE(struct iocb, .aio_data = 7, .aio_fildes = file,
				    .aio_buf = (uintptr_t)buffer, .aio_nbytes = 100);
	raw(SYS_io_submit, context, 1, EDGE(struct iocb *, request));
	raw(SYS_io_getevents, context, 1, 1, buffer + 512);
	raw(SYS_unlinkat, folder, "file", 0);
	raw(SYS_dup3, file, 20, O_CLOEXEC);
	probe_end();
	return 0;
}
