/* What probes are written with. It works for x86-64, i386 and aarch64, static or not. */
#ifndef UTRACE_TESTS_PROBE_H
#define UTRACE_TESTS_PROBE_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PROBE_PAGE_SIZE 4096UL
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Ends the probe if its own set-up fails, which a comparison would otherwise not notice. */
#define REQUIRE(condition) ((condition) ? (void)0 : probe_fail(__FILE__, __LINE__, #condition))

/* harness/differential.py looks for this message. */
static inline _Noreturn void probe_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: REQUIRE(%s) failed: %s\n", file, line, condition, strerror(errno));
	_exit(EXIT_FAILURE);
}

/* Raw calls. They return -errno on failure. */

static inline long raw_call6(long number, long a, long b, long c, long d, long e, long f)
{
	long result = syscall(number, a, b, c, d, e, f);

	return result == -1 ? -errno : result;
}

#define SPREAD_ARGUMENTS(function, number, a, b, c, d, e, f, ...)                                  \
	function(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))

/* raw(SYS_read, fd, buffer, 3). Each argument fills one register, and the other registers are 0. */
#define raw(...) SPREAD_ARGUMENTS(raw_call6, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

#ifdef __x86_64__
/* Steps over the red zone, because the sixth argument's register has to be saved on the stack. */
static inline long raw_i386_call6(long number, long a, long b, long c, long d, long e, long f)
{
	__asm__ volatile("lea -128(%%rsp), %%rsp; push %%rbp; mov %[f], %%rbp; int $0x80;"
			 "pop %%rbp; lea 128(%%rsp), %%rsp"
			 : "+a"(number)
			 : "b"(a), "c"(b), "d"(c), "S"(d), "D"(e), [f] "r"(f)
			 : "memory", "r8", "r9", "r10", "r11");
	return (int)number;
}

/* An i386 call, by its i386 number, from a 64-bit probe. */
#define raw_i386(...) SPREAD_ARGUMENTS(raw_i386_call6, __VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#endif

#ifdef __aarch64__
#define SYS_afs_syscall SYS_nfsservctl
#define BREAKPOINT "brk #0"
#define ILLEGAL_INSTRUCTION "udf #0"
/* stp x29, x30, [sp, #-16]!; mov x29, sp; blr x0; ldp x29, x30, [sp], #16; ret */
#define CODE_THAT_CALLS                                                                            \
	"\xfd\x7b\xbf\xa9\xfd\x03\x00\x91\x00\x00\x3f\xd6\xfd\x7b\xc1\xa8\xc0\x03\x5f\xd6"
#else
#define BREAKPOINT "int3"
#define ILLEGAL_INSTRUCTION "ud2"
/* push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret */
#define CODE_THAT_CALLS "\x55\x48\x89\xe5\xff\xd7\x5d\xc3"
#endif

#ifdef __LP64__
/* A 64-bit argument: one register here, two on i386. */
#define ARG64(value) (uint64_t)(value)
/* A 32-bit argument with garbage in the upper half of its register, where there is one. */
#define DIRTY(value) (0xdeadbeef00000000UL | (uint32_t)(value))
#else
#define ARG64(value) (uint32_t)(value), (uint32_t)((uint64_t)(value) >> 32)
#define DIRTY(value) (uint32_t)(value)
#endif

/*
 * Memory. It comes from an arena at a fixed address, so addresses are equal in every run and fit
 * in 32 bits. Each allocation makes an mmap call.
 */

#define PROBE_ARENA 0x20000000UL

/* Never mapped. */
#define BAD_POINTER ((void *)(PROBE_ARENA - PROBE_PAGE_SIZE))

/* SIZE zeroed bytes with an unmapped page right behind them. */
static inline void *edge_alloc(size_t size)
{
	static uintptr_t next = PROBE_ARENA;
	size_t length = (size / PROBE_PAGE_SIZE + 1) * PROBE_PAGE_SIZE;
	char *start = mmap((void *)next, length, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	REQUIRE(start == (void *)next);
	next += length + PROBE_PAGE_SIZE;
	return start + length - size;
}

/* With a SIZE smaller than the object, this makes a half-mapped struct or an endless string. */
static inline void *edge_copy(const void *data, size_t size)
{
	return memcpy(edge_alloc(size), data, size);
}

static inline char *edge_string(const char *text)
{
	return edge_copy(text, strlen(text) + 1);
}

/* EDGE(struct timespec, .tv_sec = 1) points to such a struct, which ends at a page's edge. */
#define EDGE(type, ...) ((type *)edge_copy(&(type){__VA_ARGS__}, sizeof(type)))

/* Gives neighbouring bytes different values, so that a field read at the wrong offset shows. */
static inline void *fill_pattern(void *data, size_t size)
{
	for (size_t i = 0; i < size; i++)
		((unsigned char *)data)[i] = (unsigned char)(0x81 + i % 0x7d);
	return data;
}

/*
 * Markers, which harness/traces.py reads and removes. They are calls of afs_syscall, or of
 * nfsservctl where that has no number. No kernel implements either.
 */

#define PROBE_BEGIN 0x7e570001
#define PROBE_END 0x7e570002

static inline void probe_marker(long kind, long pid)
{
	raw(SYS_afs_syscall, kind, pid);
}

/* Only what lies between these two is compared. Without an end, that includes the exit. */
static inline void probe_begin(void)
{
	probe_marker(PROBE_BEGIN, raw(SYS_getpid));
}

static inline void probe_end(void)
{
	probe_marker(PROBE_END, 0);
}

/* Lets the harness recognise another pid or tid, when the trace does not show its birth. */
static inline void probe_note_pid(pid_t pid)
{
	probe_marker(0x7e570003, pid);
}

/* Meeting the test, for probes that it attaches to or signals. */

/* The test waits for this line with wait_for_stdout(). */
static inline void probe_say(const char *line)
{
	REQUIRE(dprintf(STDOUT_FILENO, "%s\n", line) > 0);
}

/* Blocks in read() until the test sends a byte, or closes our input, which gives false. */
static inline bool probe_await(void)
{
	char byte;

	return read(STDIN_FILENO, &byte, 1) == 1;
}

#endif
