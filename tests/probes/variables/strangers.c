/* Locks on the heap whose waiter has no pointer that names them. */
#include "expect.h"

struct account {
	long balance;
	pthread_mutex_t lock;
};

struct session {
	long id;
	pthread_mutex_t guard;
};

struct account **accounts, *closed;

struct errand {
	void *lock;
	const char *name;
	pid_t holder;
};

/* A holder that runs shows no registers. */
static void await_join(pid_t tid)
{
	char path[64], line[32] = "";

	snprintf(path, sizeof path, "/proc/self/task/%d/syscall", tid);
	while (strtol(line, NULL, 10) != SYS_futex) {
		FILE *file = fopen(path, "r");

		if (!file || !fgets(line, sizeof line, file))
			abort();
		fclose(file);
	}
	snprintf(path, sizeof path, "/proc/self/task/%d/stat", tid);
	for (char state = 0; state != 'S'; usleep(100)) {
		FILE *file = fopen(path, "r");

		if (!file || fscanf(file, "%*s %*s %c", &state) != 1)
			abort();
		fclose(file);
	}
}

static void *run_errand(void *pointer)
{
	const struct errand *errand = pointer;

	await_join(errand->holder);
	expect(errand->name);
	pthread_mutex_timedlock(errand->lock, &long_ago);
	return NULL;
}

static void contend(void *lock, const char *name)
{
	pthread_t thread;

	pthread_mutex_lock(lock);
	pthread_create(&thread, NULL, run_errand, &(struct errand){lock, name, getpid()});
	pthread_join(thread, NULL);
	pthread_mutex_unlock(lock);
}

static void in_table(void)
{
	accounts = calloc(4, sizeof(struct account *));
	for (int i = 0; i < 4; i++)
		accounts[i] = calloc(1, sizeof **accounts);
	contend(&accounts[0]->lock, "accounts[0]->lock");
	contend(&accounts[3]->lock, "accounts[3]->lock");
}

static void known_to_holder(void)
{
	struct session *sessions = calloc(10, sizeof *sessions);

	contend(&sessions[7].guard, "sessions[7].guard");
	free(sessions);
}

static void *zeroed(void)
{
	return memset(malloc(sizeof(struct account)), 0, sizeof(struct account));
}

static void after_dangling_local(void)
{
	struct account *old = zeroed();

	free(old);

	struct session *session = zeroed();
	contend(&session->guard, "[heap]");
	free(session);
}

static void after_dangling_global(void)
{
	closed = zeroed();
	contend(&closed->lock, "closed->lock");
	free(closed);

	struct session *session = zeroed();
	contend(&session->guard, "[heap]");
	free(session);
}

int main(void)
{
	in_table();
	known_to_holder();
	after_dangling_local();
	after_dangling_global();
	return 0;
}
