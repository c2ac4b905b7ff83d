/*
 * Makes the calls of the script on its standard input, which all have one ABI. The tracer answers
 * every call of that ABI by injection, so this program has no libc and makes its own calls through
 * the other ABI. A seccomp filter keeps the script from running even if injection is broken.
 *
 * With ANSWERS_ITSELF, a child process gives the results in its place, for engines that cannot
 * inject, and on aarch64.
 */
#include "call_script.h"
#include "probe.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/ioctl.h>
#include <linux/prctl.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stddef.h>

#ifdef __aarch64__
/* Here there is one ABI. The filter knows the script's calls by their instruction. */
__asm__(".macro call_with_arguments; mov x8, x0; mov x0, x1; mov x1, x2; mov x2, x3; mov x3, x4;"
	"mov x4, x5; mov x5, x6; svc #0; .endm;"
	"own_call6: call_with_arguments; ret;"
	"scripted_call6: call_with_arguments; after_scripted_call: ret");
long own_call6(long number, long a, long b, long c, long d, long e, long f);
long scripted_call6(long number, long a, long b, long c, long d, long e, long f);
extern const char after_scripted_call[];

#define SCRIPT_ADDRESS 0x30000000L
#define SCRIPT_FIELD instruction_pointer
#define SCRIPT_VALUE ((uint32_t)(uintptr_t)after_scripted_call)
#define own(name, ...) SPREAD_ARGUMENTS(own_call6, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#define own_fork() own(clone, SIGCHLD)
#define START "ldr x0, =stack + 0x8000; mov sp, x0; bl perform"
#else
#define SCRIPT_FIELD arch
#define own_fork() own(fork, 0)
#define START "mov $stack + 0x8000, %esp; call perform"

static long raw_x86_64_call6(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;

	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "memory", "rcx", "r11");
	return number;
}

/* The script lies where a random pointer will not hit it, since -v would then print it all. */
#ifdef SCRIPT_IS_I386
#define SCRIPT_ADDRESS 0x300000000L
#define SCRIPT_VALUE AUDIT_ARCH_I386
#define scripted_call6 raw_i386_call6
#define own(name, ...) SPREAD_ARGUMENTS(raw_x86_64_call6, SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)
#else
#define SCRIPT_ADDRESS 0x30000000L
#define SCRIPT_VALUE AUDIT_ARCH_X86_64
#define scripted_call6 raw_x86_64_call6
#define own(name, ...) raw_i386(I386_##name, __VA_ARGS__)
enum {
	I386_exit = 1,
	I386_fork = 2,
	I386_ioctl = 54,
	I386_seccomp = 354,
	I386_lseek = 19,
	I386_afs_syscall = 137,
	I386_prctl = 172,
	I386_mmap = 192
};
#endif
#endif

static void require(bool condition)
{
	if (!condition)
		own(exit, EXIT_FAILURE);
}

#ifdef ANSWERS_ITSELF
#define VERDICT SECCOMP_RET_USER_NOTIF
#else
#define VERDICT (SECCOMP_RET_ERRNO | ENOSYS)
#endif

/* If the child is gone, the calls fail with ENOSYS. */
static void answer_in_child(long listener, long result)
{
	static struct seccomp_notif question;
	static struct seccomp_notif_resp answer;

	require(listener >= 0);
	if (own_fork() != 0)
		return;
	own(prctl, PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		for (volatile char *byte = (char *)&question; byte < (char *)(&question + 1);
		     byte++)
			*byte = 0;
		require(own(ioctl, listener, SECCOMP_IOCTL_NOTIF_RECV, &question) == 0);
		answer.id = question.id;
		answer.val = result;
		own(ioctl, listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
	}
}

static void forbid_scripted_calls(long result)
{
	struct sock_filter filter[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, SCRIPT_FIELD)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SCRIPT_VALUE, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, VERDICT),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	/* A struct sock_fprog in both layouts at once. */
	uint32_t program[4] = {COUNT_OF(filter), (uintptr_t)filter, (uintptr_t)filter};

	require(own(prctl, PR_SET_NO_NEW_PRIVS, 1) == 0);
	if (VERDICT == SECCOMP_RET_USER_NOTIF)
		answer_in_child(own(seccomp, SECCOMP_SET_MODE_FILTER,
				    SECCOMP_FILTER_FLAG_NEW_LISTENER, program),
				result);
	else
		require(own(prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, program) == 0);
}

/* Copies the pieces of CALL into their slots, or wipes them. Returns what follows them. */
static const uint8_t *lay_out(const struct scripted_call *call, bool wipe)
{
	const uint8_t *next = (const uint8_t *)(call + 1);

	for (size_t slot = 0; slot < call->piece_count; slot++) {
		size_t length = next[0] | next[1] << 8;
		volatile uint8_t *end = (uint8_t *)(SCRIPT_ARENA + slot * SLOT_STRIDE + SLOT_SIZE);

		for (next += 2; length; length--, next++)
			*(end - length) = wipe ? 0 : *next;
	}
	return next;
}

static __attribute__((used)) void perform(void)
{
	long length = own(lseek, STDIN_FILENO, 0, SEEK_END);
	const uint8_t *script = (uint8_t *)SCRIPT_ADDRESS;

	require(own(mmap, script, length, PROT_READ, MAP_PRIVATE | MAP_FIXED_NOREPLACE,
		    STDIN_FILENO) == SCRIPT_ADDRESS);
	for (size_t slot = 0; slot < SLOT_COUNT; slot++) {
		long start = SCRIPT_ARENA + slot * SLOT_STRIDE;

		require(own(mmap, start, SLOT_SIZE, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1) == start);
	}
	forbid_scripted_calls(((const struct scripted_call *)script)->result);

	own(afs_syscall, PROBE_BEGIN);
	for (const uint8_t *next = script; next < script + length;) {
		const struct scripted_call *call = (const struct scripted_call *)next;

		lay_out(call, false);
		scripted_call6(call->number, call->args[0], call->args[1], call->args[2],
			       call->args[3], call->args[4], call->args[5]);
		next = lay_out(call, true);
	}
	own(afs_syscall, PROBE_END);
	own(exit, EXIT_SUCCESS);
}

/* The stack is low for i386 calls to reach, and the same in every run for sigreturn to read. */
__asm__(".lcomm stack, 0x10000\n"
	".globl _start\n"
	"_start: " START);
