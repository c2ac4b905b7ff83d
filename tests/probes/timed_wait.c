/* Usage: timed_wait CALL MILLISECONDS. Waits that a stop would spoil; it fails if one did. */
#include "probe.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/select.h>
#include <sys/socket.h>

static char data[1 << 22];
static int ends[2];

static void *drain(void *unused)
{
	static char sink[1 << 16];

	while (read(ends[0], sink, sizeof sink) > 0)
		continue;
	return unused;
}

/* From code that no unwind table describes, and with no frame pointer to go by. */
static void *pause_without_frames(void *code)
{
	((void (*)(void))code)();
	return NULL;
}

static void start_two_without_frames(void)
{
	/* mov $1,%ebp; push %rbp; push %rbp; mov $SYS_pause,%eax; syscall; jmp to the mov */
	static const char pause_loop[] = "\xbd\x01\0\0\0\x55\x55\xb8\x22\0\0\0\x0f\x05\xeb\xf7";
	void *code = mmap(NULL, PROBE_PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	pthread_t thread;

	memcpy(code, pause_loop, sizeof pause_loop);
	for (int i = 0; i < 2; i++)
		REQUIRE(pthread_create(&thread, NULL, pause_without_frames, code) == 0);
	probe_await();
}

int main(int argc, char **argv)
{
	REQUIRE(argc == 3 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);

	long ms = strtol(argv[2], NULL, 10);
	struct timeval timeout = {ms / 1000, ms % 1000 * 1000};
	sigset_t none;
	pthread_t thread;

	sigemptyset(&none);
	probe_say("waiting");
	if (strcmp(argv[1], "epoll_wait") == 0) {
		REQUIRE(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, (int)ms) == 0);
	} else if (strcmp(argv[1], "select") == 0) {
		REQUIRE(select(0, NULL, NULL, NULL, &timeout) == 0);
	} else if (strcmp(argv[1], "recv") == 0) {
		REQUIRE(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) ==
			0);
		REQUIRE(recv(ends[0], data, 1, 0) < 0 && errno == EAGAIN);
	} else if (strcmp(argv[1], "sigtimedwait") == 0) {
		struct timespec limit = {timeout.tv_sec, timeout.tv_usec * 1000};

		REQUIRE(sigtimedwait(&none, NULL, &limit) < 0 && errno == EAGAIN);
	} else if (strcmp(argv[1], "one-write") == 0) {
		REQUIRE(write(STDERR_FILENO, data, sizeof data) == sizeof data);
	} else if (strcmp(argv[1], "write") == 0) {
		REQUIRE(pthread_create(&thread, NULL, drain, NULL) == 0);
		while (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0)
			REQUIRE(write(ends[1], data, sizeof data) == sizeof data);
	} else {
		start_two_without_frames();
	}
	return 0;
}
