/* Calls with known durations, errors, files and sizes. The first argument chooses which. */
#include "probe.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

static __attribute__((noinline)) void nap(long ms)
{
	long duration[2] = {0, ms * 1000000};

	REQUIRE(raw(SYS_nanosleep, duration, NULL) == 0);
}

static void make_naps(char **lengths)
{
	for (; *lengths; lengths++)
		nap(strtol(*lengths, NULL, 10));
}

static void fail(void)
{
	for (int i = 0; i < 3; i++)
		raw(SYS_chdir, "missing");
	raw(SYS_chdir, "/dev/null");
	raw(SYS_chdir, BAD_POINTER);
	raw(SYS_chdir, ".");
}

static void use_files(void)
{
	char data[1000] = {0};

	REQUIRE(mkdir("top", 0700) == 0 && mkdir("top/sub", 0700) == 0 &&
		mkdir("topmost", 0700) == 0);
	int top = open("top", O_RDONLY);
	int log = openat(top, "sub/a.log", O_RDWR | O_CREAT, 0600);
	int outside = openat(top, "../topmost/b\n.txt", O_RDWR | O_CREAT, 0600);

	REQUIRE(write(log, data, 700) == 700 && pread(log, data, sizeof data, 400) == 300);
	REQUIRE(sendfile(outside, log, &(off_t){0}, 50) == 50);
	poll((struct pollfd[]){{top, 0, 0}, {log, 0, 0}, {outside, 0, 0}}, 3, 0);
	REQUIRE(chdir("top/sub") == 0);
	(void)access("./../c.txt", F_OK);
	rename("/nonexistent/d", "e.log");
}

static void send_messages(void)
{
	char data[100] = {0};
	struct iovec parts[] = {{data, 30}, {data, 70}};
	struct mmsghdr messages[] = {{.msg_hdr = {.msg_iov = parts, .msg_iovlen = 1}},
				     {.msg_hdr = {.msg_iov = parts + 1, .msg_iovlen = 1}}};
	int ends[2];

	REQUIRE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
	REQUIRE(sendmmsg(ends[0], messages, 2, 0) == 2 &&
		recv(ends[1], data, sizeof data, 0) == 30);
}

static void *work_as(void *name)
{
	prctl(PR_SET_NAME, name);
	for (size_t i = 0; i < strlen(name); i++)
		raw(SYS_getppid);
	return NULL;
}

static void make_family(void)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, work_as, (void *)"worker") == 0);
	pthread_join(thread, NULL);
	if (fork() == 0) {
		work_as((void *)"kid");
		_exit(0);
	}
	wait(NULL);
	work_as((void *)"main");
}

static void touch_many_files(void)
{
	char name[32];

	for (int i = 0; i < 70000; i++) {
		snprintf(name, sizeof name, "/nonexistent/%d", i);
		raw(SYS_chdir, name);
	}
}

int main(int argc, char **argv)
{
	REQUIRE(argc > 1);
	if (strcmp(argv[1], "naps") == 0)
		make_naps(argv + 2);
	else if (strcmp(argv[1], "errors") == 0)
		fail();
	else if (strcmp(argv[1], "files") == 0)
		use_files();
	else if (strcmp(argv[1], "messages") == 0)
		send_messages();
	else if (strcmp(argv[1], "family") == 0)
		make_family();
	else
		touch_many_files();
	return 0;
}
