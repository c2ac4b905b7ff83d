/* Uses pids on both sides of a new pid namespace. Parent and child take turns. */
#include "probe.h"

#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

int main(void)
{
	REQUIRE(prctl(PR_SET_NAME, "a<b> c") == 0);
	kill(getpid(), 0);
	REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWUTS) == 0);

	pid_t child = fork();
	if (child == 0) {
		kill(getpid(), 0);
		kill(77, 0);
		setsid();
		getpgrp();
		_exit(0);
	}
	return waitpid(child, NULL, 0) != child;
}
