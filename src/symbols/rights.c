/*
 * To the kernel, credentials belong to a thread. So one is made for the purpose, and what it gives
 * up need not be regained. It keeps our real uid, so the program cannot signal it.
 */
#include "symbols/rights.h"

#include "base/capabilities.h"
#include "proc/entry.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NOBODY 65534
/* Real, effective, saved, and the one for files. */
#define IDS_ON_A_LINE 4

struct errand {
	uid_t uid;
	gid_t gid;
	struct buffer groups; /* Of gid_t. */
	int (*open_file)(const void *context);
	const void *context;
	int fd;
};

static uint32_t id_for_files(const char *field)
{
	uint32_t id = NOBODY;
	char *end;

	for (int i = 0; field && i < IDS_ON_A_LINE; i++, field = end)
		id = (uint32_t)strtoul(field, &end, 10);
	return id;
}

static void read_groups(const char *field, struct buffer *groups)
{
	for (char *end; field && *field >= '0' && *field <= '9'; field = end + (*end == ' ')) {
		gid_t group = (gid_t)strtoul(field, &end, 10);

		buffer_add(groups, &group, sizeof group);
	}
}

static bool take_ids(const struct errand *errand)
{
	/* glibc's setgroups would change every thread. */
	if (syscall(SYS_setgroups, errand->groups.length / sizeof(gid_t), errand->groups.data) < 0)
		return false;
	setfsgid(errand->gid);
	setfsuid(errand->uid);
	return (uid_t)setfsuid((uid_t)-1) == errand->uid;
}

static void *run_errand(void *argument)
{
	struct errand *errand = argument;

	/* An ordinary user who traces by capability cannot take ids, and needs only drop it. */
	if ((take_ids(errand) || geteuid() != 0) && capabilities_drop())
		errand->fd = errand->open_file(errand->context);
	return NULL;
}

static void run_in_thread(struct errand *errand)
{
	int was_dumpable = prctl(PR_GET_DUMPABLE);
	sigset_t all, original;
	pthread_t thread;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &original);
	if (pthread_create(&thread, NULL, run_errand, errand) == 0)
		pthread_join(thread, NULL);
	pthread_sigmask(SIG_SETMASK, &original, NULL);
	/* A change of ids in any thread clears it. */
	prctl(PR_SET_DUMPABLE, was_dumpable);
}

int open_with_rights_of(pid_t tid, int (*open_file)(const void *context), const void *context)
{
	AUTO_BUFFER struct buffer status = {0};
	struct errand errand = {.open_file = open_file, .context = context, .fd = -1};

	if (geteuid() != 0 && !capability_is_effective(CAP_DAC_READ_SEARCH) &&
	    !capability_is_effective(CAP_DAC_OVERRIDE))
		return open_file(context);

	proc_read(tid, "status", &status);
	errand.uid = id_for_files(proc_field(&status, "Uid"));
	if (errand.uid == 0)
		return open_file(context);
	errand.gid = id_for_files(proc_field(&status, "Gid"));
	read_groups(proc_field(&status, "Groups"), &errand.groups);
	run_in_thread(&errand);
	buffer_release(&errand.groups);
	return errand.fd;
}
