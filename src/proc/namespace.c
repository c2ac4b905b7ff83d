#include "proc/namespace.h"

#include "base/files.h"
#include "proc/threads.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>

struct errand {
	int namespace;
	void (*work)(void *);
	void *context;
};

static void *run_errand(void *argument)
{
	struct errand *errand = argument;

	if (setns(errand->namespace, 0) < 0)
		return NULL;
	errand->work(errand->context);
	return errand;
}

/* On a thread of its own, since the way back may be closed. */
bool proc_work_in_namespace(pid_t tid, const char *link, void (*work)(void *), void *context)
{
	/* A kernel may have no namespaces of that kind. */
	if (proc_same_namespace(tid, PROC_SELF, link) ||
	    proc_stat(PROC_SELF, link, &(struct stat){0}) < 0) {
		work(context);
		return true;
	}

	AUTO_CLOSE int namespace = proc_open(tid, link, O_RDONLY);
	struct errand errand = {namespace, work, context};
	sigset_t all, original;
	void *result = NULL;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &original);
	if (namespace >= 0 && pthread_create(&thread, NULL, run_errand, &errand) == 0)
		pthread_join(thread, &result);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	return result;
}
