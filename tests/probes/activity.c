/* Page faults and computing whose places are known. The first argument names a scene. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define PAGE ((size_t)4096)
#define NAMED __attribute__((noinline, noclone, used))
/* Keeps the caller's frame on the stack. */
#define NO_TAIL_CALL() __asm__ volatile("" ::: "memory")

static long amount;
static char **words;
static pthread_barrier_t barrier;

static char *map(void *where, size_t pages, const char *path)
{
	int fd = path ? open(path, O_RDONLY) : -1;
	char *start =
		mmap(where, pages * PAGE, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | (path ? 0 : MAP_ANONYMOUS) | (where ? MAP_FIXED : 0), fd, 0);

	if (start == MAP_FAILED)
		abort();
	madvise(start, pages * PAGE, MADV_NOHUGEPAGE);
	if (path)
		close(fd);
	return start;
}

NAMED static void touch(volatile char *start, size_t pages)
{
	for (size_t i = 0; i < pages; i++)
		start[i * PAGE] = 1;
}

static long cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

NAMED static void compute(long ms)
{
	for (long end = cpu_ms() + ms; cpu_ms() < end;) {
		for (volatile int i = 0; i < 1000000; i++)
			continue;
	}
}

NAMED static void rest(long ms)
{
	usleep((useconds_t)ms * 1000);
	NO_TAIL_CALL();
}

NAMED static void fresh(void)
{
	char *start = map(NULL, (size_t)amount, NULL);

	printf("%p\n", (void *)start);
	fflush(stdout);
	touch(start, (size_t)amount);
	NO_TAIL_CALL();
}

/* Whoever waits for its first line can act before it goes on. */
static void fresh_on_cue(void)
{
	puts("ready");
	fflush(stdout);
	getchar();
	fresh();
	compute(30);
	puts("done");
	fflush(stdout);
	getchar();
}

NAMED static void *touch_stack(void *unused)
{
	char array[40 * PAGE];

	touch(array, 30);
	return unused;
}

static void places(void)
{
	pthread_t thread;

	touch((char *)sbrk(20 * PAGE) + PAGE, 10);
	touch((char *)sbrk(20 * PAGE) + PAGE, 10);
	touch(map(NULL, 3, "a") + 2 * PAGE, 1);
	touch_stack(NULL);
	pthread_create(&thread, NULL, touch_stack, NULL);
	pthread_join(thread, NULL);
}

static void map_in_turn(char *start, long rounds)
{
	for (long i = 0; i < rounds; i++) {
		touch(map(start, 2, "a"), 1);
		munmap(start, 2 * PAGE);
		touch(map(start, 2, NULL), 1);
		touch(map(start, 2, "b") + PAGE, 1);
	}
}

static void reuse(void)
{
	char *start = map(NULL, 2, NULL);

	map_in_turn(start, amount);
	touch(mremap(map(NULL, 2, "a"), 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, start),
	      1);
	munmap(start, 2 * PAGE);
	if (words[0])
		execv(words[0], words);
}

/* A tracer that stops at getppid catches up there. */
static void flood(void)
{
	char *start = map(NULL, 2, NULL);

	map_in_turn(start, amount);
	for (int i = 0; i < 2; i++) {
		getppid();
		map_in_turn(start, 1);
	}
}

static void *map_over(void *start)
{
	return map(start, 1, "a");
}

static void mapped_by_thread(void)
{
	char *start = map(NULL, 1, "b");
	pthread_t thread;

	pthread_create(&thread, NULL, map_over, start);
	pthread_join(thread, NULL);
	touch(start, 1);
}

static void from_disk(void)
{
	int fd = open("a", O_RDONLY);

	fsync(fd);
	posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
	touch(map(NULL, 1, "a"), 1);
}

static void plugins(void)
{
	for (char **path = words; *path; path++) {
		void *library = dlopen(*path, RTLD_NOW);

		(*(void (**)(void))dlsym(library, "entry"))();
		dlclose(library);
	}
}

NAMED static void halves(void)
{
	compute(amount);
	rest(amount);
	NO_TAIL_CALL();
}

NAMED static void deep(void)
{
	char array[32 * PAGE];

	touch(array, 32);
	compute(amount);
	NO_TAIL_CALL();
}

NAMED static void tiny(void)
{
	NO_TAIL_CALL();
}

NAMED static void calls(void)
{
	for (long i = 0; i < amount; i++)
		tiny();
}

NAMED static void *work(void *unused)
{
	pthread_barrier_wait(&barrier);
	touch(map(NULL, 10, NULL), 10);
	compute(3);
	pthread_barrier_wait(&barrier);
	return unused;
}

static void threads(void)
{
	pthread_t *all = calloc((size_t)amount, sizeof *all);

	pthread_barrier_init(&barrier, NULL, (unsigned)amount);
	for (long i = 0; i < amount; i++)
		pthread_create(&all[i], NULL, work, NULL);
	for (long i = 0; i < amount; i++)
		pthread_join(all[i], NULL);
	free(all);
}

static void forked(void)
{
	char *start = map(NULL, 1, "a");

	if (fork() == 0)
		touch(start, 1);
	wait(NULL);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*play)(void);
	} scenes[] = {{"fresh", fresh},     {"cue", fresh_on_cue},       {"places", places},
		      {"reuse", reuse},     {"other", mapped_by_thread}, {"disk", from_disk},
		      {"plugins", plugins}, {"halves", halves},          {"deep", deep},
		      {"calls", calls},     {"threads", threads},        {"fork", forked},
		      {"flood", flood}};

	if (argc < 3)
		return 2;
	amount = strtol(argv[2], NULL, 10);
	words = argv + 3;
	for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
		if (strcmp(argv[1], scenes[i].name) == 0)
			scenes[i].play();
	}
	return 0;
}
