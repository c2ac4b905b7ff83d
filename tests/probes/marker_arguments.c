/* Markers with each form of argument: those that compilers choose, and some written by hand. */
#include <stdint.h>
#include <sys/sdt.h>

struct pair {
	int first, second;
};

int global = -5;
struct pair pair = {6, 7};
int table[] = {10, 11, 12, 13};
static volatile short in_file = -8;
__thread int per_thread = 9;

__attribute__((noinline)) void integers(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e,
					uint32_t f)
{
	DTRACE_PROBE6(test, integers, a, b, c, d, e, f);
}

__attribute__((noinline)) void others(long wide, unsigned long huge, const char *text, float narrow,
				      double real)
{
	DTRACE_PROBE2(test, words, wide, huge);
	DTRACE_PROBE3(test, text, text, text, (char *)0);
	DTRACE_PROBE2(test, floats, narrow, real);
}

__attribute__((noinline)) void memory(const struct pair *pointer, const int *array, long index)
{
	DTRACE_PROBE3(test, pointed, pointer->second, array[index], table[index]);
	DTRACE_PROBE4(test, variables, global, pair.second, in_file, per_thread);
}

#if defined __x86_64__ && !defined INTEL_SYNTAX
static void by_hand(void)
{
	/* clang-format off */
	__asm__ volatile(
		"movq %%rax, %%xmm3\n"
		STAP_PROBE_ASM(hand, parts, 1@%%ah -1@%%al 2@%%ax 8@%%xmm3)
		STAP_PROBE_ASM(hand, scaled, -4@-4(%%rdx,%%rcx,4) -4@(%%rdx,%%rcx) -4@table+8(%%rip))
		STAP_PROBE_ASM(hand, unsized, %%rcx $-3)
		STAP_PROBE_ASM(hand, unknown, 4@missing(%%rip) 4@(%%rcx) 16@%%rax 4@%%st 4@$1)
		:
		: "a"(0x12feL), "d"(table), "c"(4L)
		: "xmm3", "memory");
	/* clang-format on */
}
#elif defined __aarch64__
static void by_hand(void)
{
	register long value __asm__("x0") = 0x12fe, index __asm__("x2") = 3;
	register void *base __asm__("x1") = (void *)table;

	/* The commas are in octal, since the macro would split its arguments at them. */
	/* clang-format off */
	__asm__ volatile(
		"fmov d3, x0\n"
		STAP_PROBE_ASM(hand, parts, 1@18 -1@w0 2@x0 8@d3)
		STAP_PROBE_ASM(hand, scaled, -4@[x1\054x2\054lsl 2])
		STAP_PROBE_ASM(hand, unsized, 4 -3)
		STAP_PROBE_ASM(hand, unknown, 4@[x1\054:lo12:table] 4@[x2\054 0] 16@x0 4@x31 4@1)
		:
		: "r"(value), "r"(base), "r"(index)
		: "v3", "memory");
	/* clang-format on */
}
#else
static void by_hand(void)
{
}
#endif

int main(int argc, char **argv)
{
	DTRACE_PROBE(test, none);
	DTRACE_PROBE3(test, constants, 42, -1, 4000000000U);
	DTRACE_PROBE12(test, twelve, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, argc);
	integers((int8_t)-argc, (uint8_t)-argc, (int16_t)-argc, (uint16_t)-argc, -argc,
		 (uint32_t)-argc);
	others(-argc, (unsigned long)-argc, argv[1], 0.25F * (float)argc, -0.75 * argc);
	memory(&pair, table, argc);
	by_hand();
	return 0;
}
