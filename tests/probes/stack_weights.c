/* Calls in known numbers from known functions, and threads that hang in known places. */
#include "probe.h"

#include <fcntl.h>
#include <pthread.h>
#include <time.h>

#define FUNCTION static __attribute__((noinline))

FUNCTION void ask(long times)
{
	for (long i = 0; i < times; i++)
		getppid();
}

FUNCTION void often(void)
{
	ask(20);
	ask(10);
}

FUNCTION void seldom(void)
{
	ask(6);
}

/* A test overwrites this name in a copy of the program. */
FUNCTION void failing_with_a_name_that_leaves_room_for_a_stranger_one(void)
{
	for (int i = 0; i < 3; i++)
		close(-1);
}

FUNCTION void napping(void)
{
	raw(SYS_nanosleep, &(struct timespec){.tv_nsec = 200000000}, 0);
}

FUNCTION void *stuck_in_pause(void *unused)
{
	pause();
	return unused;
}

FUNCTION void *stuck_in_flock(void *path)
{
	REQUIRE(syscall(SYS_flock, open(path, O_RDONLY | O_CREAT, 0600), LOCK_EX) == 0);
	syscall(SYS_flock, open(path, O_RDONLY), LOCK_EX);
	return NULL;
}

FUNCTION void stuck_in_read(void)
{
	char byte;

	REQUIRE(read(STDIN_FILENO, &byte, 1) >= 0);
}

FUNCTION void *replacing(void *unused)
{
	execl("/bin/true", "true", NULL);
	return unused;
}

static void spawn(void *(*function)(void *), void *argument)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, function, argument) == 0);
}

int main(int argc, char **argv)
{
	if (argc < 2) {
		often();
		seldom();
		failing_with_a_name_that_leaves_room_for_a_stranger_one();
		napping();
	} else if (strcmp(argv[1], "hang") == 0) {
		spawn(stuck_in_pause, NULL);
		spawn(stuck_in_flock, "lock");
		stuck_in_read();
	} else if (strcmp(argv[1], "abandon") == 0) {
		spawn(stuck_in_pause, NULL);
		stuck_in_read();
		napping();
	} else if (strcmp(argv[1], "exec") == 0) {
		spawn(replacing, NULL);
		pause();
	} else {
		ask(atol(argv[1]));
	}
	return 0;
}
