/*
 * System V IPC and message queues, or with "multiplexed" i386's ipc and socketcall. Every call is
 * meant to be suppressed by injection.
 */
#include "probe.h"

#include <fcntl.h>
#include <linux/ipc.h>
#include <linux/sem.h>
#include <mqueue.h>

#define NO_ID (-1)
#define LAST_COMMAND 21

static long *message;
static struct sembuf *operations;
static struct timespec *timeout;
static void *status;

/* Words that differ, except for those that i386 takes as the upper halves of times. */
static void fill_status(size_t first_time)
{
	fill_pattern(status, 128);
	for (size_t i = 0; i < 3 && sizeof(long) == 4; i++)
		memset((char *)status + first_time + 8 * i + 4, 0, 4);
}

static void system_v(void)
{
	static const int flags[] = {0, 0644, 03666, 04000 | 21 << 26, -1};

	for (size_t i = 0; i < COUNT_OF(flags); i++) {
		raw(SYS_shmget, DIRTY(-i), -1, flags[i]);
		raw(SYS_semget, i, -1, flags[i]);
		raw(SYS_msgget, i, DIRTY(flags[i]));
		raw(SYS_shmat, NO_ID, i << 12, flags[i]);
		raw(SYS_msgsnd, NO_ID, message, 4 * i, flags[i]);
		raw(SYS_msgrcv, NO_ID, message, 4 * i, -i, flags[i]);
	}
	raw(SYS_shmget, 1, 1, 0100000);
	raw(SYS_shmdt, NULL);
	raw(SYS_msgsnd, NO_ID, message + 2, 0, 0);
	for (int command = 0; command <= (LAST_COMMAND | IPC_64); command++) {
		if (command > LAST_COMMAND && command < IPC_64)
			continue;
		fill_status(40);
		raw(SYS_shmctl, NO_ID, command, status);
		fill_status(36);
		raw(SYS_semctl, NO_ID, 1, command, status);
		raw(SYS_msgctl, NO_ID, command, status);
		raw(SYS_shmctl, NO_ID, command, (char *)status + 120);
		raw(SYS_semctl, NO_ID, 1, command, NULL);
	}
#ifdef SYS_semop
	raw(SYS_semop, NO_ID, operations, 3);
	raw(SYS_semtimedop, NO_ID, operations, 2, timeout);
#else
	raw(SYS_semtimedop_time64, NO_ID, operations, 2, edge_copy((int64_t[]){1, 2}, 16));
#endif
}

static void queues(void)
{
	struct mq_attr *attributes = EDGE(struct mq_attr, O_NONBLOCK, 10, 8192, -1);
	char *name = edge_string("queue");

	raw(SYS_mq_open, name, O_RDWR | O_CREAT, 0600, attributes);
	raw(SYS_mq_open, name, O_RDONLY, 0600, attributes);
	raw(SYS_mq_unlink, name);
	raw(SYS_mq_timedsend, NO_ID, name, 5, -1, timeout);
	raw(SYS_mq_timedreceive, NO_ID, name, 5, EDGE(int, 7), timeout);
	raw(SYS_mq_timedreceive, NO_ID, name, 0, NULL, NULL);
	raw(SYS_mq_notify, NO_ID, edge_alloc(64));
	raw(SYS_mq_getsetattr, NO_ID, attributes, EDGE(struct mq_attr, -1));
	raw(SYS_mq_getsetattr, NO_ID, &attributes->mq_maxmsg, NULL);
}

static void multiplexed(void)
{
#ifdef SYS_ipc
	long *words = edge_copy((long[]){NO_ID, (long)message, 3, 0, 0, 0}, 6 * sizeof(long));
	void **to_status = EDGE(void *, status);

	for (int call = 0; call < 22; call++)
		raw(SYS_socketcall, call, words);
	raw(SYS_socketcall, 1, words + 4);
	for (int call = 0; call < 26; call++)
		raw(SYS_ipc, call, NO_ID, 2, 0, NULL, 0);
	raw(SYS_ipc, 1 << 16 | 5, NO_ID);
	raw(SYS_ipc, SEMTIMEDOP, NO_ID, 2, 0, operations, timeout);
	raw(SYS_ipc, MSGSND, NO_ID, 3, IPC_NOWAIT, message);
	raw(SYS_ipc, MSGRCV, NO_ID, 3, 0, edge_copy((long[]){(long)message, -7}, 8));
	raw(SYS_ipc, 1 << 16 | MSGRCV, NO_ID, 3, 0, message, -7);
	raw(SYS_ipc, SHMAT, NO_ID, 0, to_status, NULL);
	for (int command = IPC_64; command <= (LAST_COMMAND | IPC_64); command++) {
		fill_status(40);
		raw(SYS_ipc, SHMCTL, NO_ID, command, 0, status);
		fill_status(36);
		raw(SYS_ipc, MSGCTL, NO_ID, command, 0, status);
		raw(SYS_ipc, SEMCTL, NO_ID, 1, command, to_status);
	}
	raw(SYS_ipc, SEMCTL, NO_ID, 1, IPC_64 | SETVAL, EDGE(int, 0));
	raw(SYS_ipc, SEMCTL, NO_ID, 1, IPC_64 | IPC_STAT, EDGE(int, 0));
	raw(SYS_ipc, SEMCTL, NO_ID, 1, IPC_64 | IPC_STAT, BAD_POINTER);
#endif
}

int main(int argc, char **argv)
{
	(void)argv;
	message = edge_copy((long[]){-1, 0x636261, 0}, 3 * sizeof(long));
	operations = edge_copy((struct sembuf[]){{0, -1, SEM_UNDO}, {-1, 1, -1}}, 12);
	timeout = EDGE(struct timespec, 1, 2);
	status = edge_alloc(128);
	probe_begin();
	if (argc > 1) {
		multiplexed();
	} else {
		system_v();
		queues();
	}
	probe_end();
	return 0;
}
