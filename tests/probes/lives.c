/* Threads and processes that begin and end in awkward ways. argv[1] names the way. */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

static pthread_t spawn(void *(*function)(void *))
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, function, NULL) == 0);
	return thread;
}

static void *sleep_for_ever(void *unused)
{
	for (;;)
		pause();
}

/* Makes no call that the tests select. */
static void wait_until_leader_is(char state)
{
	char path[64];
	char line[512];

	snprintf(path, sizeof path, "/proc/self/task/%d/stat", getpid());
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	do {
		ssize_t length = pread(fd, line, sizeof line - 1, 0);

		REQUIRE(length > 0);
		line[length] = '\0';
	} while (strrchr(line, ')')[2] != state);
}

static void *exec_once_leader_sleeps(void *unused)
{
	wait_until_leader_is('S');
	execl("/bin/sh", "sh", "-c", "exit 5", NULL);
	return NULL;
}

static void *exec_once_leader_is_gone(void *unused)
{
	wait_until_leader_is('Z');
	execl("/bin/sh", "sh", "-c", "exit 5", NULL);
	return NULL;
}

static void *outlive_leader(void *unused)
{
	wait_until_leader_is('Z');
	probe_say("ready");
	probe_await();
	exit(6);
}

static void *exit_once_leader_sleeps(void *unused)
{
	wait_until_leader_is('S');
	exit(3);
}

static void *chdir_once_leader_sleeps(void *unused)
{
	wait_until_leader_is('S');
	raw(SYS_chdir, "/");
	return NULL;
}

/* Each thread makes the next and ends, so an attach always meets one that is being born. */
static volatile sig_atomic_t relay_must_stop;

static void *relay(void *unused)
{
	pthread_detach(pthread_self());
	if (relay_must_stop) {
		raw(SYS_chdir, "/last-of-the-relay");
		exit(0);
	}
	spawn(relay);
	return NULL;
}

static int serve(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	int poller = epoll_create1(0);

	REQUIRE(epoll_ctl(poller, EPOLL_CTL_ADD, STDIN_FILENO, &event) == 0);
	do
		REQUIRE(epoll_wait(poller, &event, 1, -1) == 1);
	while (probe_await());
	return 0;
}

int main(int argc, char **argv)
{
	const char *way = argv[1];
	int ends[2];
	char byte;

	REQUIRE(pipe(ends) == 0);
	if (strcmp(way, "exec-from-thread") == 0) {
		spawn(exec_once_leader_sleeps);
	} else if (strcmp(way, "exit-from-thread") == 0) {
		spawn(exit_once_leader_sleeps);
	} else if (strcmp(way, "exec-after-leader") == 0) {
		spawn(exec_once_leader_is_gone);
		raw(SYS_exit, 0);
	} else if (strcmp(way, "outlive-leader") == 0) {
		probe_await();
		spawn(outlive_leader);
		pthread_exit(NULL);
	} else if (strcmp(way, "three-threads") == 0) {
		spawn(sleep_for_ever);
		spawn(sleep_for_ever);
		probe_say("ready");
		return probe_await();
	} else if (strcmp(way, "relay") == 0) {
		spawn(relay);
		probe_say("ready");
		probe_await();
		relay_must_stop = true;
	} else if (strcmp(way, "chdir-while-leader-reads") == 0) {
		spawn(chdir_once_leader_sleeps);
		return !probe_await();
	} else if (strcmp(way, "serve") == 0) {
		return serve();
	} else if (strcmp(way, "crash") == 0) {
		*(volatile char *)BAD_POINTER = 0;
	}
	return (int)read(ends[0], &byte, 1);
}
