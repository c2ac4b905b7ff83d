/*
 * Usage: echo_load REQUESTS [TRACER...]
 * Starts itself, under TRACER, as an echo server on loopback with a thread for each connection,
 * and sends it REQUESTS from untraced clients.
 */
#include "probe.h"

#include <netinet/in.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/wait.h>

#define CONNECTIONS 8
#define REQUEST_SIZE 100
#define LISTENER_FD 100

static struct sockaddr_in address = {.sin_family = AF_INET};
static long requests;

static void *serve(void *unused)
{
	int connection = accept(LISTENER_FD, NULL, NULL);
	char request[REQUEST_SIZE];

	for (ssize_t length; (length = read(connection, request, sizeof request)) > 0;)
		REQUIRE(write(connection, request, length) == length);
	return unused;
}

static void *ask(void *unused)
{
	int connection = socket(AF_INET, SOCK_STREAM, 0);
	char request[REQUEST_SIZE] = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";

	REQUIRE(connect(connection, (struct sockaddr *)&address, sizeof address) == 0);
	for (long i = 0; i < requests / CONNECTIONS; i++) {
		REQUIRE(write(connection, request, sizeof request) == sizeof request);
		REQUIRE(recv(connection, request, sizeof request, MSG_WAITALL) == sizeof request);
	}
	close(connection);
	return unused;
}

static void for_each_connection(void *(*function)(void *))
{
	pthread_t threads[CONNECTIONS];

	for (int i = 0; i < CONNECTIONS; i++)
		REQUIRE(pthread_create(&threads[i], NULL, function, NULL) == 0);
	for (int i = 0; i < CONNECTIONS; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	socklen_t length = sizeof address;
	int status;

	if (argc == 1) {
		for_each_connection(serve);
		return 0;
	}
	requests = atol(argv[1]);
	address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
	REQUIRE(dup2(socket(AF_INET, SOCK_STREAM, 0), LISTENER_FD) == LISTENER_FD);
	REQUIRE(bind(LISTENER_FD, (struct sockaddr *)&address, length) == 0);
	REQUIRE(listen(LISTENER_FD, CONNECTIONS) == 0);
	REQUIRE(getsockname(LISTENER_FD, (struct sockaddr *)&address, &length) == 0);
	if (fork() == 0) {
		char *self = argv[0];

		memmove(argv, argv + 2, (argc - 2) * sizeof *argv);
		argv[argc - 2] = self;
		argv[argc - 1] = NULL;
		REQUIRE(execvp(argv[0], argv) == 0);
	}
	for_each_connection(ask);
	REQUIRE(wait(&status) > 0);
	return status != 0;
}
