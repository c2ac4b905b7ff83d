/* Usage: stack_shapes SHAPE. Calls getppid, or takes a signal, at the end of a known chain. */
#include "probe.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

#define FUNCTION __attribute__((noipa))
/* A tail call would leave no frame. */
#define CALL(call)                                                                                 \
	do {                                                                                       \
		call;                                                                              \
		__asm__ volatile("" ::: "memory");                                                 \
	} while (0)

FUNCTION void inner(void)
{
	CALL(getppid());
}

FUNCTION void outer(void)
{
	CALL(inner());
}

FUNCTION void *in_thread(void *unused)
{
	CALL(outer());
	return unused;
}

FUNCTION void start_thread_and_join(void)
{
	pthread_t thread;

	REQUIRE(pthread_create(&thread, NULL, in_thread, NULL) == 0);
	REQUIRE(pthread_join(thread, NULL) == 0);
}

FUNCTION void start_children(void)
{
	if (fork() == 0) {
		outer();
		_exit(0);
	}
	REQUIRE(wait(NULL) > 0);
	if (vfork() == 0) {
		execl("/proc/self/exe", "stack_shapes", "plain", NULL);
		_exit(1);
	}
	REQUIRE(wait(NULL) > 0);
}

FUNCTION void handler(int number)
{
	(void)number;
	inner();
	_exit(0);
}

/* Its first instruction faults, so the byte before the ip belongs to something else. */
__asm__(".text; .globl faulting; .type faulting, @function; faulting: "
	".cfi_startproc;" ILLEGAL_INSTRUCTION ";"
	".cfi_endproc; .size faulting, . - faulting");
void faulting(void);

FUNCTION void fault_with(int flags, void (*function)(void))
{
	stack_t alternate = {.ss_sp = malloc(65536), .ss_size = 65536};
	struct sigaction action = {.sa_handler = handler, .sa_flags = flags};

	REQUIRE(sigaltstack(&alternate, NULL) == 0);
	REQUIRE(sigaction(SIGILL, &action, NULL) == 0 && sigaction(SIGSEGV, &action, NULL) == 0);
	CALL(function());
}

FUNCTION void recurse(long depth)
{
	char ballast[3000];

	__asm__ volatile("" : : "r"(ballast));
	CALL(depth > 1 ? recurse(depth - 1) : inner());
}

FUNCTION void realigned(size_t size)
{
	_Alignas(128) char aligned[128];

	__asm__ volatile("" : : "r"(aligned), "r"(alloca(size)));
	CALL(inner());
}

/* The vdso has to ask the kernel for this clock. */
FUNCTION void read_cpu_clock(void)
{
	struct timespec now;

	CALL(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now));
}

FUNCTION _Noreturn void never_returns(void)
{
	inner();
	_exit(0);
}

/* Its return address lies just past its end. */
FUNCTION void ends_with_call(void)
{
	never_returns();
}

FUNCTION void smash(uintptr_t return_address)
{
	((volatile uintptr_t *)__builtin_frame_address(0))[1] = return_address;
	inner();
	_exit(0);
}

/* Claims to be its own caller. */
FUNCTION void make_ring(void)
{
	volatile uintptr_t *frame = __builtin_frame_address(0);

	frame[0] = (uintptr_t)frame;
	frame[1] = (uintptr_t) && again;
	inner();
again:
	_exit(0);
}

#ifdef __LP64__
FUNCTION void run_generated_code(void)
{
	static const char code[] = CODE_THAT_CALLS;
	void *page = mmap(NULL, PROBE_PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	REQUIRE(page != MAP_FAILED);
	memcpy(page, code, sizeof code);
	__builtin___clear_cache(page, (char *)page + sizeof code);
	CALL(((void (*)(void (*)(void)))page)(inner));
}
#endif

int main(int argc, char **argv)
{
	REQUIRE(argc >= 2);
	const char *shape = argv[1];
	long number = argc > 2 ? strtol(argv[2], NULL, 0) : 0;

	if (strcmp(shape, "plain") == 0)
		outer();
	else if (strcmp(shape, "thread") == 0)
		start_thread_and_join();
	else if (strcmp(shape, "children") == 0)
		start_children();
	else if (strcmp(shape, "handler") == 0)
		fault_with(0, faulting);
	else if (strcmp(shape, "alternate") == 0)
		fault_with(SA_SIGINFO | SA_ONSTACK, faulting);
	else if (strcmp(shape, "bad-call") == 0)
		fault_with(0, (void (*)(void))BAD_POINTER);
	else if (strcmp(shape, "recurse") == 0)
		recurse(number);
	else if (strcmp(shape, "realigned") == 0)
		realigned(100);
	else if (strcmp(shape, "vdso") == 0)
		read_cpu_clock();
	else if (strcmp(shape, "noreturn") == 0)
		ends_with_call();
	else if (strcmp(shape, "smash") == 0)
		smash((uintptr_t)number);
	else if (strcmp(shape, "ring") == 0)
		make_ring();
#ifdef __LP64__
	else if (strcmp(shape, "generated") == 0)
		run_generated_code();
#endif
	else
		REQUIRE(!"a known shape");
	return 0;
}
