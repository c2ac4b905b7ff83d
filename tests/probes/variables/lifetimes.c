/* One address after another belongs to one lock after another. Arguments: two plugins. */
#include "expect.h"

#include <dlfcn.h>

struct job {
	long id;
	pthread_mutex_t job_lock;
};

struct user {
	long id;
	pthread_mutex_t user_lock;
};

struct job *g_job, *g_jobs[2];
struct user *g_user;

/* The test would prove nothing if the address were not reused. */
APART static void same_place(void *lock, int is_first)
{
	static void *last;

	if (!is_first && lock != last)
		abort();
	last = lock;
}

APART static void *fresh(size_t size)
{
	void *block = malloc(size);

	KEEP(block);
	return memset(block, 0, size);
}

static void freed_and_reused(void)
{
	static const char *const names[] = {"g_jobs[0]->job_lock", "g_jobs[1]->job_lock"};

	for (volatile int i = 0; i < 2; i++) {
		g_jobs[i] = fresh(sizeof(struct job));
		same_place(g_jobs[i], i == 0);
		CHECK(&g_jobs[i]->job_lock, names[i]);
		free(g_jobs[i]);
		g_jobs[i] = NULL;
	}
}

APART static void *wait_without_name(void *lock)
{
	CHECK(lock, "[heap]|*wanted");
	return NULL;
}

/* Paths that disagree give no name. */
static void left_dangling(void)
{
	g_job = fresh(sizeof *g_job);
	same_place(g_job, 1);
	CHECK(&g_job->job_lock, "g_job->job_lock");
	free(g_job);

	g_user = fresh(sizeof *g_user);
	same_place(g_user, 0);
	CHECK(&g_user->user_lock, "[heap]");
	free(g_user);

	struct {
		long id;
		pthread_mutex_t third_lock;
	} *third = fresh(sizeof *third);
	same_place(third, 0);
	CHECK(&third->third_lock, "[heap]");
	KEEP(third);

	pthread_t stranger;
	pthread_create(&stranger, NULL, wait_without_name, &third->third_lock);
	pthread_join(stranger, NULL);
}

struct job *g_old, *g_new;

APART static void *wait_as_stranger(void *lock)
{
	static int round;

	CHECK(lock, round++ ? "[heap]|*wanted" : "g_old->job_lock");
	KEEP(lock);
	return NULL;
}

/* Neither the type nor the code of the waiter tells these apart. */
static void left_dangling_alike(void)
{
	struct job **slots[] = {&g_old, &g_new};
	pthread_t thread;

	for (int i = 0; i < 2; i++) {
		struct job *job = *slots[i] = fresh(sizeof *job + 24);

		same_place(job, i == 0);
		pthread_create(&thread, NULL, wait_as_stranger, &job->job_lock);
		pthread_join(thread, NULL);
		free(job);
	}
}

#define WITH_LOCAL(name, is_first)                                                                 \
	APART static void *with_##name(void *unused)                                               \
	{                                                                                          \
		pthread_mutex_t(name) = PTHREAD_MUTEX_INITIALIZER;                                 \
                                                                                                   \
		same_place(&(name), is_first);                                                     \
		CHECK(&(name), #name);                                                             \
		CHECK(&(name), #name);                                                             \
		return unused;                                                                     \
	}

WITH_LOCAL(earlier, 1)
WITH_LOCAL(later, 0)

static void frames_return(void)
{
	void *(*volatile functions[])(void *) = {with_earlier, with_later};
	pthread_t thread;

	with_earlier(NULL);
	with_later(NULL);
	for (volatile int i = 0; i < 2; i++)
		functions[i](NULL);
	for (int i = 0; i < 2; i++) {
		pthread_create(&thread, NULL, functions[i], NULL);
		pthread_join(thread, NULL);
	}
}

/* An optimizer gives these one place. */
APART static void blocks_end(void)
{
	{
		struct job in_first_block = {0};

		CHECK(&in_first_block.job_lock, "in_first_block.job_lock");
	}
	{
		struct user in_second_block = {0};

		CHECK(&in_second_block.user_lock, "in_second_block.user_lock");
	}
}

static void libraries_close(char **paths)
{
	static const char *const names[] = {"first_plugin_lock", "other_plugin_lock"};

	for (volatile int i = 0; i < 2; i++) {
		void *plugin = dlopen(paths[i], RTLD_NOW), *lock = dlsym(plugin, names[i]);

		same_place(lock, i == 0);
		CHECK(lock, names[i]);
		dlclose(plugin);
	}
}

int main(int count, char **arguments)
{
	freed_and_reused();
	left_dangling();
	left_dangling_alike();
	frames_return();
	blocks_end();
	if (count == 3)
		libraries_close(arguments + 1);
	return 0;
}
