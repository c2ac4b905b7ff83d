/*
 * Usage: unshown_thread CASE
 * It can start no process, and makes enough calls to get the late filter. Then a second thread does
 * CASE, while the first sends it signals that it ignores. So it must not import syscall().
 */
#include "probe.h"

#include <fcntl.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <time.h>

#define SIZE (1 << 20)
#define PIECE 32768
#define TIMEOUT_MS 600

static char sent[SIZE], received[SIZE];
static int ends[2];
static pthread_t worker;
static atomic_bool is_done;

static long now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* What the second thread does */

static void do_write(void)
{
	REQUIRE(write(ends[1], sent, SIZE) == SIZE);
}

static struct iovec parts[] = {{sent, 100000}, {NULL, 0}, {sent + 100000, SIZE - 100000}};

static void do_writev(void)
{
	REQUIRE(writev(ends[1], parts, COUNT_OF(parts)) == SIZE);
}

static void do_send(void)
{
	REQUIRE(send(ends[1], sent, SIZE, 0) == SIZE);
}

static void do_sendmsg(void)
{
	struct msghdr message = {.msg_iov = parts, .msg_iovlen = COUNT_OF(parts)};

	REQUIRE(sendmsg(ends[1], &message, 0) == SIZE);
}

static void do_sendfile(void)
{
	int file = memfd_create("", 0);

	REQUIRE(pwrite(file, sent, SIZE, 0) == SIZE);
	REQUIRE(sendfile(ends[1], file, NULL, SIZE) == SIZE);
}

static void do_recv(void)
{
	REQUIRE(recv(ends[0], received, SIZE, MSG_WAITALL) == SIZE);
}

static void do_getrandom(void)
{
	for (int i = 0; i < 20; i++)
		REQUIRE(getrandom(received, SIZE, 0) == SIZE);
}

static void do_epoll_wait(void)
{
	long start = now_ms();

	REQUIRE(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, TIMEOUT_MS) == 0);
	REQUIRE(now_ms() - start >= TIMEOUT_MS);
}

static void do_timed_read(void)
{
	struct timeval timeout = {0, TIMEOUT_MS * 1000L};
	long start = now_ms();

	REQUIRE(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
	REQUIRE(read(ends[0], received, 1) < 0 && errno == EAGAIN);
	REQUIRE(now_ms() - start >= TIMEOUT_MS - 10);
}

static void do_echo(void)
{
	while (probe_await()) {
		REQUIRE(chdir("/") == 0);
		probe_say("alive");
	}
	_exit(0);
}

/* What the first does meanwhile */

static void disturb(void)
{
	pthread_kill(worker, SIGWINCH);
	usleep(1000);
}

static void keep_disturbing(void)
{
	while (!is_done)
		disturb();
}

static void take_slowly(void)
{
	for (ssize_t done = 0, count; done < SIZE; done += count) {
		disturb();
		REQUIRE((count = read(ends[0], received + done, PIECE)) > 0);
	}
	REQUIRE(memcmp(sent, received, SIZE) == 0);
}

static void give_slowly(void)
{
	for (size_t done = 0; done < SIZE; done += PIECE) {
		disturb();
		REQUIRE(write(ends[1], sent + done, PIECE) == PIECE);
	}
	keep_disturbing();
	REQUIRE(memcmp(sent, received, SIZE) == 0);
}

static void flood_the_trace(void)
{
	while (!is_done)
		REQUIRE(chdir("/") == 0);
}

static const struct scene {
	const char *name;
	void (*second)(void);
	void (*first)(void);
	bool uses_pipe;
} scenes[] = {
	{"write", do_write, take_slowly, true},
	{"writev", do_writev, take_slowly, true},
	{"send", do_send, take_slowly},
	{"sendmsg", do_sendmsg, take_slowly},
	{"sendfile", do_sendfile, take_slowly},
	{"recv", do_recv, give_slowly},
	{"getrandom", do_getrandom, keep_disturbing},
	{"epoll_wait", do_epoll_wait, keep_disturbing},
	{"timed-read", do_timed_read, keep_disturbing},
	{"echo", do_echo, flood_the_trace},
};

static void *work(void *scene)
{
	probe_say(prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER ? "filtered" : "not filtered");
	((const struct scene *)scene)->second();
	is_done = true;
	return NULL;
}

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;

	while (strcmp(scene->name, argv[1]) != 0)
		scene++;
	for (size_t i = 0; i < SIZE; i++)
		sent[i] = (char)(i % 251);
	for (int i = 0; i < (argc > 2 ? 0 : 1000); i++)
		getppid();
	REQUIRE((scene->uses_pipe ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends)) == 0);
	REQUIRE(pthread_create(&worker, NULL, work, (void *)scene) == 0);
	scene->first();
	return pthread_join(worker, NULL);
}
