/*
 * A server on loopback and its clients, which wait in the calls that a stop can make fail. It
 * forgives no error, not even EINTR, and runs until its input ends. Usage: busy_server [IDLERS]
 */
#include "probe.h"

#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/sdt.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define CLIENTS 2
#define REQUESTS_PER_CONNECTION 50
#define LONG_WAIT_S 600

static struct sockaddr_in address = {.sin_family = AF_INET};
static atomic_long served;
static atomic_bool closing;

/* With a time-out, the kernel does not restart a socket's calls. */
static int with_timeouts(int fd)
{
	struct timeval limit = {.tv_sec = LONG_WAIT_S};

	REQUIRE(setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
	REQUIRE(setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) == 0);
	return fd;
}

static int poller_for(int fd)
{
	int poller = epoll_create1(0);

	REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN}) ==
		0);
	return poller;
}

static void await_input(int poller)
{
	REQUIRE(epoll_wait(poller, &(struct epoll_event){0}, 1, LONG_WAIT_S * 1000) == 1);
}

static pthread_t start_thread(void *(*function)(void *), intptr_t argument)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, function, (void *)argument) == 0);
	return thread;
}

static void *serve(void *argument)
{
	int connection = (int)(intptr_t)argument;
	int poller = poller_for(connection);

	for (long i = 0, request; i < REQUESTS_PER_CONNECTION; i++) {
		await_input(poller);
		REQUIRE(read(connection, &request, sizeof request) == sizeof request);
		REQUIRE(request == i);
		DTRACE_PROBE1(turmoil, request, request);
		REQUIRE(write(connection, &request, sizeof request) == sizeof request);
		served++;
	}
	REQUIRE(close(poller) == 0 && close(connection) == 0);
	return NULL;
}

static void *accept_all(void *listener)
{
	for (;;) {
		int connection = accept((int)(intptr_t)listener, NULL, NULL);

		REQUIRE(connection >= 0);
		pthread_detach(start_thread(serve, with_timeouts(connection)));
	}
}

static void *be_client(void *unused)
{
	while (!closing) {
		int fd = with_timeouts(socket(AF_INET, SOCK_STREAM, 0));

		REQUIRE(connect(fd, (struct sockaddr *)&address, sizeof address) == 0);
		for (long i = 0, reply; i < REQUESTS_PER_CONNECTION; i++) {
			REQUIRE(send(fd, &i, sizeof i, 0) == sizeof i);
			REQUIRE(recv(fd, &reply, sizeof reply, 0) == sizeof reply && reply == i);
		}
		REQUIRE(close(fd) == 0);
		REQUIRE(poll(NULL, 0, 1) == 0);
	}
	return NULL;
}

static void *keep_house(void *unused)
{
	sigset_t never;

	sigemptyset(&never);
	sigaddset(&never, SIGUSR1);
	while (!closing) {
		int status;
		pid_t child = fork();

		if (child == 0)
			_exit(0);
		REQUIRE(waitpid(child, &status, 0) == child && status == 0);
		REQUIRE(sigtimedwait(&never, NULL, &(struct timespec){.tv_nsec = 2000000}) < 0 &&
			errno == EAGAIN);
		REQUIRE(usleep(2000) == 0);
	}
	return NULL;
}

static void *be_idle(void *poller)
{
	await_input((int)(intptr_t)poller);
	return NULL;
}

static void start_idlers(long count)
{
	int poller = epoll_create1(0);

	while (count--)
		start_thread(be_idle, poller);
}

int main(int argc, char **argv)
{
	int listener = with_timeouts(socket(AF_INET, SOCK_STREAM, 0));
	socklen_t length = sizeof address;
	pthread_t others[CLIENTS + 1];
	sigset_t child_ended;

	/* The kernel queues an ignored signal for a traced thread, and it may wake an untraced one.
	 */
	sigemptyset(&child_ended);
	sigaddset(&child_ended, SIGCHLD);
	sigprocmask(SIG_BLOCK, &child_ended, NULL);

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	REQUIRE(bind(listener, (struct sockaddr *)&address, length) == 0);
	REQUIRE(listen(listener, 16) == 0);
	REQUIRE(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
	start_thread(accept_all, listener);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		others[i] = start_thread(i < CLIENTS ? be_client : keep_house, 0);
	start_idlers(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	probe_say("ready");

	await_input(poller_for(STDIN_FILENO));
	closing = true;
	for (size_t i = 0; i < COUNT_OF(others); i++)
		pthread_join(others[i], NULL);
	printf("served %ld\n", (long)served);
	return 0;
}
