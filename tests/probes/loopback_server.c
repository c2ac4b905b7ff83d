/* An echo server on loopback with a thread for each connection, and a client that talks to it. */
#include "probe.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#define CONNECTIONS 3

static struct sockaddr_in address = {.sin_family = AF_INET};
static int gate[2];

/* A thread that ended at once would clear its id while a tracer reads it for clone3's line. */
static void *end_at_gate(void)
{
	REQUIRE(read(gate[0], &(char){0}, 1) == 0);
	return NULL;
}

/* Whether pthread_join makes a futex call, and with what result, is a race. */
static void join_without_calls(pthread_t thread)
{
	while (pthread_tryjoin_np(thread, NULL) != 0)
		continue;
}

static void *serve(void *argument)
{
	int connection = (int)(intptr_t)argument;
	char request[64];
	ssize_t length;

	while ((length = recv(connection, request, sizeof request, 0)) > 0)
		REQUIRE(send(connection, request, length, MSG_NOSIGNAL) == length);
	close(connection);
	return end_at_gate();
}

static void *be_client(void *unused)
{
	for (int i = 0; i < CONNECTIONS; i++) {
		int connection = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, IPPROTO_TCP);
		char reply[64];

		REQUIRE(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, 4) == 0);
		REQUIRE(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
		REQUIRE(write(connection, "hello\r\n", 7) == 7);
		REQUIRE(read(connection, reply, sizeof reply) == 7);
		REQUIRE(shutdown(connection, SHUT_WR) == 0);
		/* The server's close comes first, so descriptors are numbered alike in every run.
		 */
		REQUIRE(read(connection, reply, sizeof reply) == 0);
		close(connection);
	}
	return end_at_gate();
}

static int listen_on_loopback(void)
{
	int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t length = sizeof address;

	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	REQUIRE(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0);
	REQUIRE(bind(listener, (struct sockaddr *)&address, length) == 0);
	REQUIRE(listen(listener, 16) == 0);
	REQUIRE(getsockname(listener, (struct sockaddr *)&address, &length) == 0);
	return listener;
}

int main(void)
{
	int listener = listen_on_loopback();
	int poller = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = {.events = EPOLLIN, .data.fd = listener};
	pthread_t client, servers[CONNECTIONS];

	REQUIRE(pipe(gate) == 0);
	REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, listener, &event) == 0);
	REQUIRE(pthread_create(&client, NULL, be_client, NULL) == 0);
	for (int i = 0; i < CONNECTIONS; i++) {
		struct sockaddr_storage peer;
		socklen_t length = sizeof peer;

		REQUIRE(epoll_wait(poller, &event, 1, -1) == 1);
		intptr_t connection =
			accept4(listener, (struct sockaddr *)&peer, &length, SOCK_CLOEXEC);
		REQUIRE(connection >= 0);
		REQUIRE(pthread_create(&servers[i], NULL, serve, (void *)connection) == 0);
	}
	close(gate[1]);
	for (int i = 0; i < CONNECTIONS; i++)
		join_without_calls(servers[i]);
	join_without_calls(client);
	return 0;
}
