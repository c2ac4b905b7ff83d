/* Usage: ring_user SCENE [SETUP-FLAGS]. Does its I/O through io_uring. */
#include "probe.h"

#include <fcntl.h>
#include <liburing.h>
#include <netinet/in.h>

static struct io_uring ring;

static struct io_uring_sqe *entry(void)
{
	static uint64_t last_tag;
	struct io_uring_sqe *sqe = io_uring_get_sqe(&ring);

	sqe->user_data = ++last_tag;
	return sqe;
}

/* Returns the last result. */
static int finish(unsigned count)
{
	struct io_uring_cqe *done;
	int result = 0;

	REQUIRE(io_uring_submit_and_wait(&ring, count) >= 0);
	for (; count; count--) {
		REQUIRE(io_uring_wait_cqe(&ring, &done) == 0);
		result = done->res;
		io_uring_cqe_seen(&ring, done);
	}
	return result;
}

static void use_files(void)
{
	char text[16];

	io_uring_prep_openat(entry(), AT_FDCWD, "missing", O_RDONLY, 0);
	finish(1);
	io_uring_prep_openat(entry(), AT_FDCWD, "data", O_RDWR | O_CREAT | O_EXCL, 0600);

	int fd = finish(1);
	for (unsigned i = 0; i < 20; i++) {
		io_uring_prep_write(entry(), fd, "hello", 5, 5ULL * i);
		finish(1);
	}
	io_uring_prep_read(entry(), fd, text, 10, 0);
	finish(1);
	io_uring_prep_close(entry(), fd);
	finish(1);
}

static void use_slot(void)
{
	struct io_uring_sqe *sqe;

	REQUIRE(io_uring_register_files_sparse(&ring, 4) == 0);
	io_uring_prep_openat_direct(entry(), AT_FDCWD, "/dev/zero", O_RDONLY, 0, 1);
	finish(1);
	io_uring_prep_read(sqe = entry(), 1, (char[2]){0}, 2, 0);
	sqe->flags |= IOSQE_FIXED_FILE;
	finish(1);
}

static void use_one_tag(void)
{
	struct io_uring_sqe *sqe;

	io_uring_prep_timeout(sqe = entry(), &(struct __kernel_timespec){.tv_sec = 99}, 0, 0);
	sqe->user_data = 7;
	io_uring_prep_close(sqe = entry(), 99);
	sqe->user_data = 7;
	finish(1);
}

static void use_sockets(void)
{
	struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}, {0}};
	int server = socket(AF_INET, SOCK_STREAM, 0), client = -1;

	REQUIRE(bind(server, (struct sockaddr *)&address, sizeof address) == 0 &&
		listen(server, 4) == 0);
	getsockname(server, (struct sockaddr *)&address, &(socklen_t){sizeof address});
	io_uring_prep_multishot_accept(entry(), server, NULL, NULL, 0);
	for (int i = 0; i < 2; i++) {
		client = socket(AF_INET, SOCK_STREAM, 0);
		io_uring_prep_connect(entry(), client, (struct sockaddr *)&address, sizeof address);
		finish(2);
	}
	io_uring_prep_send(entry(), client, "ping", 4, 0);
	finish(1);
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	REQUIRE(io_uring_queue_init(4, &ring, argc > 2 ? (unsigned)strtoul(argv[2], NULL, 0) : 0) ==
		0);
	if (strcmp(argv[1], "registered") == 0)
		REQUIRE(io_uring_register_ring_fd(&ring) == 1);
	if (strcmp(argv[1], "later") == 0) {
		io_uring_prep_nop(entry());
		finish(1);
		probe_say("ready");
		probe_await();
	}
	if (strcmp(argv[1], "slot") == 0)
		use_slot();
	else if (strcmp(argv[1], "one-tag") == 0)
		use_one_tag();
	else if (strcmp(argv[1], "sockets") == 0)
		use_sockets();
	else
		use_files();
	return 0;
}
