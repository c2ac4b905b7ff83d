/* Programs that tracing markers could harm. The first argument names one. Status 0 is no harm. */
#define _SDT_HAS_SEMAPHORES                                                                        \
	1 /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)                      \
	   */
#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/sdt.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
	do {                                                                                       \
		if (!(condition)) {                                                                \
			dprintf(2, "line %d: failed: %s\n", __LINE__, #condition);                 \
			_exit(1);                                                                  \
		}                                                                                  \
	} while (0)

#define THREAD_COUNT 3

__attribute__((section(".probes"))) volatile unsigned short test_hit_semaphore;
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
extern const char __executable_start[], etext[];

static char **arguments;
static atomic_int traps;
static atomic_bool done;

__attribute__((noinline)) static void hit(int number)
{
	DTRACE_PROBE1(test, hit, number);
}

/* Where the code first differs from the file's, or NULL. */
static char *first_patch(void)
{
	size_t size = (size_t)(etext - __executable_start);
	int fd = open("/proc/self/exe", O_RDONLY);
	const char *file = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	size_t same = 0;

	while (same < size && file[same] == __executable_start[same])
		same++;
	munmap((void *)file, size);
	close(fd);
	return same < size ? (char *)__executable_start + same : NULL;
}

static void report(const char *who)
{
	dprintf(1, "%s: %s, semaphore %d\n", who, first_patch() ? "patched" : "clean",
		test_hit_semaphore);
}

static void expect_success(pid_t child)
{
	int status;

	CHECK(waitpid(child, &status, __WALL) == child && status == 0);
}

static void mask_all(int how)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(how, &all, NULL);
}

static bool trap_is_blocked(void)
{
	sigset_t mask;

	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	return sigismember(&mask, SIGTRAP);
}

static bool trap_action_is(void (*handler)(int))
{
	struct sigaction action;

	return sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_handler == handler;
}

#ifdef __aarch64__
#define BREAKPOINT "brk #0"
#else
#define BREAKPOINT "int3"
#endif

static void on_trap(int signal, siginfo_t *info, void *context)
{
#ifdef __aarch64__
	((ucontext_t *)context)->uc_mcontext.pc += info->si_code == TRAP_BRKPT ? 4 : 0;
#endif
	hit(100 + signal);
	CHECK(trap_is_blocked());
	traps++;
}

static void *hit_once(void *number)
{
	hit(*(int *)number);
	return NULL;
}

static void hit_in_thread(int number)
{
	pthread_t thread;

	pthread_create(&thread, NULL, hit_once, &number);
	pthread_join(thread, NULL);
}

static int hit_in_clone(void *number)
{
	hit_once(number);
	return 0;
}

static void family(void)
{
	static char stack[65536] __attribute__((aligned(16)));
	pid_t child;

	hit(1);
	hit_in_thread(2);
	if (!(child = fork())) {
		hit(3);
		report("fork");
		_exit(0);
	}
	expect_success(child);
	if (!(child = vfork())) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		hit(4);           /* NOLINT(clang-analyzer-unix.Vfork) */
		execl("/proc/self/exe", "probe", "once", NULL);
		_exit(1);
	}
	expect_success(child);
	expect_success(
		clone(hit_in_clone, stack + sizeof stack, CLONE_VM | CLONE_UNTRACED, &(int){6}));
	expect_success(clone(hit_in_clone, stack + sizeof stack, CLONE_UNTRACED, &(int){7}));
	hit(8);
	report("parent");
	execl("/proc/self/exe", "probe", "once", NULL);
}

static void once(void)
{
	hit(5);
	report("exec");
}

static void on_other_signal(int signal)
{
	hit(100 + signal);
	CHECK(trap_is_blocked());
}

static void own_traps(void)
{
	struct sigaction blocking = {.sa_handler = on_other_signal};
	sigset_t pending;

	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO},
		  NULL);
	raise(SIGTRAP);
	__asm__ volatile(BREAKPOINT);
	hit(1);
	CHECK(traps == 2 && !trap_is_blocked());

	mask_all(SIG_BLOCK);
	raise(SIGTRAP);
	hit(2);
	CHECK(traps == 2 && sigpending(&pending) == 0 && sigismember(&pending, SIGTRAP));
	mask_all(SIG_UNBLOCK);
	CHECK(traps == 3);

	sigfillset(&blocking.sa_mask);
	sigaction(SIGUSR1, &blocking, NULL);
	raise(SIGUSR1);
	hit(3);
	CHECK(!trap_is_blocked() && trap_action_is((void *)on_trap));

	signal(SIGTRAP, SIG_IGN);
	hit(4);
	hit_in_thread(5);
	raise(SIGTRAP);
	CHECK(trap_action_is(SIG_IGN));
	execl("/proc/self/exe", "probe", "ignoring", NULL);
}

static void ignoring(void)
{
	hit(6);
	raise(SIGTRAP);
	CHECK(trap_action_is(SIG_IGN));
	signal(SIGTRAP, SIG_DFL);
	puts("all reached");
	fflush(stdout);
	prctl(PR_SET_DUMPABLE, 0);
	__asm__ volatile(BREAKPOINT);
}

static void *hit_until_done(void *blocks)
{
	mask_all(blocks ? SIG_BLOCK : SIG_UNBLOCK);
	while (!done) {
		for (int i = 0; i < 20; i++)
			hit(9);
		CHECK(trap_is_blocked() == (blocks != NULL));
	}
	return NULL;
}

static void start_threads(pthread_t threads[THREAD_COUNT])
{
	sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO},
		  NULL);
	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_create(&threads[i], NULL, hit_until_done, i ? &done : NULL);
}

static void end_threads(pthread_t threads[THREAD_COUNT])
{
	done = true;
	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_join(threads[i], NULL);
}

/* The other threads keep resetting the action. */
static void contested_traps(void)
{
	pthread_t threads[THREAD_COUNT];

	start_threads(threads);
	for (int i = 1; i <= 100; i++) {
		pid_t child = i % 10 ? -1 : fork();

		raise(SIGTRAP);
		CHECK(traps == i && trap_action_is((void *)on_trap));
		if (!child)
			_exit(0);
		if (child > 0)
			expect_success(child);
	}
	end_threads(threads);
}

/* Reports at each byte of its input, while other threads hit the marker. */
static void busy(void)
{
	struct epoll_event event = {.events = EPOLLIN};
	pthread_t threads[THREAD_COUNT];
	int poller = epoll_create1(0);
	char byte;

	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	signal(SIGHUP, SIG_IGN);
	test_hit_semaphore += arguments[2] != NULL;
	start_threads(threads);
	epoll_ctl(poller, EPOLL_CTL_ADD, 0, &event);
	dprintf(1, "ready %d\n", getpid());
	for (;;) {
		CHECK(epoll_wait(poller, &event, 1, -1) == 1);
		if (read(0, &byte, 1) != 1)
			break;
		if (byte == 's')
			raise(SIGSTOP);
		hit(byte);
		raise(SIGTRAP);
		report((char[]){byte, 0});
	}
	end_threads(threads);
	report("end");
}

/* Until its input ends, forks children that need their code restored and their handler too. */
static void forking(void)
{
	pthread_t threads[THREAD_COUNT];

	start_threads(threads);
	dprintf(1, "ready\n");
	while (poll(&(struct pollfd){.fd = 0, .events = POLLIN}, 1, 0) <= 0) {
		pid_t child = fork();

		if (!child) {
			raise(SIGTRAP);
			_exit(traps != 1);
		}
		expect_success(child);
	}
	end_threads(threads);
}

static void reload(void)
{
	char *page = NULL;

	for (int round = 1; round <= 3; round++) {
		void *library = dlopen(arguments[2], RTLD_NOW);
		void (*library_hit)(int) = (void (*)(int))dlsym(library, "library_hit");

		library_hit(round);
		page = (char *)library_hit - (uintptr_t)library_hit % 4096;
		dlclose(library);
	}

	/* Where the marker was, each breakpoint is now the program's own. */
	CHECK(mmap(page, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
		   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0) == page);
#ifdef __aarch64__
	for (int i = 0; i <= 512; i++)
		((uint32_t *)page)[i] = i < 512 ? 0xd4200000 : 0xd65f03c0;
	__builtin___clear_cache(page, page + 4096);
#else
	memset(page, 0xcc, 512);
	page[512] = (char)0xc3;
#endif
	sigaction(SIGTRAP,
		  &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_RESTART},
		  NULL);
	((void (*)(void))page)();
	CHECK(traps == 512);
}

static void load_and_wait(void)
{
	void (*library_hit)(int) =
		(void (*)(int))dlsym(dlopen(arguments[2], RTLD_NOW), "library_hit");

	dprintf(1, "ready\n");
	while (getchar() != EOF)
		library_hit(1);
}

static void debugger(void)
{
	pid_t child = fork();

	if (!child) {
		CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
		hit(1);
		_exit(0);
	}
	expect_success(child);
	hit(2);
	if (!(child = vfork())) { /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
		long result = ptrace(PTRACE_TRACEME, 0, NULL, NULL); /* NOLINT */

		hit(3);
		_exit(result != 0);
	}
	expect_success(child);
	report("parent");
}

static void undumpable(void)
{
	hit(1);
	prctl(PR_SET_DUMPABLE, 0);

	pid_t child = fork();
	hit(2);
	if (child)
		expect_success(child);
}

static void *fork_for_ever(void *parent)
{
	while (fork() != 0)
		continue;
	/* It outlives the tracer, if that is not following it. */
	while (getppid() == (pid_t)(intptr_t)parent)
		usleep(1000);
	hit(1);
	report("orphan");
	_exit(0);
}

/* Dies while its threads fork, so that some children are never reported. */
static void orphans(void)
{
	pthread_t thread;

	for (int i = 0; i < THREAD_COUNT; i++)
		pthread_create(&thread, NULL, fork_for_ever,
			       (void *)(intptr_t)getpid()); /* NOLINT */
	usleep(3000);
	_exit(0);
}

static void spawn(void)
{
	pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */

	if (!child) {
		execv(arguments[2], arguments + 2);
		_exit(1);
	}
	expect_success(child);
	hit(1);
}

int main(int argc, char **argv)
{
#define PROGRAM(name)                                                                              \
	if (argc > 1 && strcmp(argv[1], #name) == 0)                                               \
	name()

	arguments = argv;
	PROGRAM(family);
	PROGRAM(once);
	PROGRAM(own_traps);
	PROGRAM(ignoring);
	PROGRAM(contested_traps);
	PROGRAM(busy);
	PROGRAM(forking);
	PROGRAM(reload);
	PROGRAM(load_and_wait);
	PROGRAM(debugger);
	PROGRAM(undumpable);
	PROGRAM(orphans);
	PROGRAM(spawn);
	return 0;
}
