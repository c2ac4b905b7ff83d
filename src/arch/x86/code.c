/* What x86 machine code says, for where there are no tables. */
#include "arch/x86/x86.h"

#define SYSCALL_INSTRUCTION_SIZE 2
#define LONGEST_CALL 7
#define LONGEST_SIGNAL_RETURN 9
#define PROLOGUE_SIZE 64
/* A function may try its fast paths first. */
#define LATE_PROLOGUE_LIMIT 4096

#define CALL_RELATIVE 0xe8
#define CALL_INDIRECT 0xff
#define PUSH_REGISTER 0x50
#define PUSH_FRAME_POINTER 0x55
#define END_BRANCH "\xf3\x0f\x1e\xfa"

#define CODE(text) text, sizeof(text) - 1

struct signal_return {
	enum abi abi;
	const char *code;
	size_t code_size;
	int context_offset; /* Of the kernel's struct sigcontext, from the stack pointer. */
	int popped;         /* By the code, before its call. */
};

static const struct signal_return signal_returns[] = {
	{ABI_X86_64, CODE("\x48\xc7\xc0\x0f\0\0\0\x0f\x05"), 40, 0},
	{ABI_X86_64, CODE("\xb8\x0f\0\0\0\x0f\x05"), 40, 0},
	{ABI_I386, CODE("\xb8\xad\0\0\0\xcd\x80"), 160, 0},
	{ABI_I386, CODE("\x58\xb8\x77\0\0\0\xcd\x80"), 4, 4},
};

/* For each DWARF register, its word in struct sigcontext. */
static const uint8_t context_words[ABI_COUNT][17] = {
	[ABI_X86_64] = {13, 12, 14, 11, 9, 8, 10, 15, 0, 1, 2, 3, 4, 5, 6, 7, 16},
	[ABI_I386] = {11, 10, 9, 8, 7, 6, 5, 4, 14},
};

/* The length of an indirect call, from the two bytes after its opcode; 0 for other operations. */
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, operation = modrm >> 3 & 7, base = modrm & 7;
	size_t length = 2;

	if (operation != 2)
		return 0;
	if (mode != 3 && base == 4) {
		length++;
		base = sib & 7;
	}
	if (mode == 2 || (mode == 0 && base == 5))
		return length + 4;
	return length + (mode == 1);
}

bool x86_follows_call(struct source *memory, remote_ptr address)
{
	uint8_t code[LONGEST_CALL + 1] = {0};

	if (memory->read(memory, address - LONGEST_CALL, code, LONGEST_CALL) != LONGEST_CALL)
		return false;
	for (size_t length = 2; length <= LONGEST_CALL; length++) {
		const uint8_t *start = code + LONGEST_CALL - length;

		if ((start[0] == CALL_RELATIVE && length == 5) ||
		    (start[0] == CALL_INDIRECT &&
		     indirect_call_length(start[1], start[2]) == length))
			return true;
	}
	return false;
}

bool x86_follows_syscall(struct source *memory, remote_ptr address)
{
	char code[SYSCALL_INSTRUCTION_SIZE];

	return memory->read(memory, address - sizeof code, code, sizeof code) == sizeof code &&
	       (memcmp(code, CODE("\x0f\x05")) == 0 || memcmp(code, CODE("\xcd\x80")) == 0);
}

static int32_t displacement_at(const uint8_t *code)
{
	int32_t displacement;

	memcpy(&displacement, code, sizeof displacement);
	return displacement;
}

remote_ptr x86_direct_call_target(struct source *memory, remote_ptr address)
{
	uint8_t code[5];

	if (memory->read(memory, address - sizeof code, code, sizeof code) != sizeof code ||
	    code[0] != CALL_RELATIVE)
		return 0;
	return address + displacement_at(code + 1);
}

/* Steps over the code at *AT if it is EXPECTED. */
static bool skip_code(const uint8_t **at, const char *expected, size_t size)
{
	bool found = memcmp(*at, expected, size) == 0;

	*at += found ? size : 0;
	return found;
}

bool x86_is_jump_stub(struct source *memory, remote_ptr address)
{
	uint8_t code[8] = {0};
	const uint8_t *at = code;

	memory->read(memory, address, code, sizeof code);
	skip_code(&at, CODE(END_BRANCH));
	skip_code(&at, CODE("\xf2"));
	return skip_code(&at, CODE("\xff\x25"));
}

bool x86_frame_size(struct source *memory, remote_ptr start, uint64_t *size)
{
	uint8_t code[PROLOGUE_SIZE + 16] = {0};
	const uint8_t *at = code;

	memory->read(memory, start, code, PROLOGUE_SIZE);
	skip_code(&at, CODE(END_BRANCH));
	if (!skip_code(&at, CODE("\x55\x48\x89\xe5")))
		return false;
	for (*size = 0; at < code + PROLOGUE_SIZE;) {
		bool is_extended = at[0] == 0x41;

		if ((at[is_extended] & 0xf8) == PUSH_REGISTER) {
			*size += sizeof(uint64_t);
			at += 1 + is_extended;
		} else if (skip_code(&at, CODE("\x48\x83\xec"))) { /* sub $N,%rsp */
			*size += (int8_t)*at++;
		} else if (skip_code(&at, CODE("\x48\x83\xc4"))) { /* add $-128,%rsp */
			*size -= (int8_t)*at++;
		} else if (skip_code(&at, CODE("\x48\x81\xec"))) {
			*size += displacement_at(at);
			at += sizeof(int32_t);
		} else if (!skip_code(&at, CODE("\x48\x83\x0c\x24\0"))) { /* A stack probe. */
			break;
		}
	}
	return true;
}

/* Compilers put other work between "push %rbp" and "mov %rsp,%rbp", but never a stack frame. */
static bool has_spread_prologue(const uint8_t *code, size_t size, const char *move)
{
	const uint8_t *push = memchr(code, PUSH_FRAME_POINTER, size);
	const uint8_t *end =
		push ? memmem(push, size - (size_t)(push - code), move, strlen(move)) : NULL;

	return end && !memmem(push, (size_t)(end - push), CODE("\x83\xec")) &&
	       !memmem(push, (size_t)(end - push), CODE("\x81\xec"));
}

/* Go before 1.21: "mov %rbp,N(%rsp); lea N(%rsp),%rbp", with 0, 1 or 4 bytes for N. */
static bool has_go_prologue(const uint8_t *code, size_t size)
{
	static const struct {
		const char *store;
		size_t length;
	} forms[] = {{"\x48\x89\x2c\x24", 4}, {"\x48\x89\x6c\x24", 5}, {"\x48\x89\xac\x24", 8}};

	for (size_t i = 0; i < ARRAY_LENGTH(forms); i++) {
		const uint8_t *store = memmem(code, size, forms[i].store, strlen(forms[i].store));
		size_t length = forms[i].length;

		if (store && (size_t)(store - code) + 2 * length <= size &&
		    memcmp(store + length, "\x48\x8d", 2) == 0 &&
		    memcmp(store + 2, store + length + 2, length - 2) == 0)
			return true;
	}
	return false;
}

bool x86_has_frame_pointer(struct source *memory, enum abi abi, remote_ptr start, remote_ptr ip)
{
	const char *prologue = abi == ABI_I386 ? "\x55\x89\xe5" : "\x55\x48\x89\xe5";
	uint8_t code[LATE_PROLOGUE_LIMIT];
	size_t size = memory->read(memory, start, code, min_u64(ip - start, sizeof code));
	size_t early = min_u64(size, PROLOGUE_SIZE);

	return memmem(code, size, prologue, strlen(prologue)) ||
	       has_spread_prologue(code, early, prologue + 1) || has_go_prologue(code, early);
}

bool x86_find_signal_context(struct source *memory, enum abi abi, remote_ptr address,
			     bool at_its_end, struct signal_context *context)
{
	char code[LONGEST_SIGNAL_RETURN];
	size_t size =
		memory->read(memory, address - (at_its_end ? sizeof code : 0), code, sizeof code);

	for (size_t i = 0; i < ARRAY_LENGTH(signal_returns); i++) {
		const struct signal_return *known = &signal_returns[i];
		size_t start = at_its_end ? sizeof code - known->code_size : 0;

		if (known->abi == abi && start + known->code_size <= size &&
		    memcmp(code + start, known->code, known->code_size) == 0) {
			*context = (struct signal_context){known->context_offset -
								   (at_its_end ? known->popped : 0),
							   context_words[abi]};
			return true;
		}
	}
	return false;
}

bool x86_makes_call(struct bytes code, uint32_t number)
{
	/* Compilers may load the number into any register first, but do so close by. */
	const size_t reach = 64;
	const uint8_t *end = code.data + code.length;

	for (const uint8_t *call = code.data;
	     (call = memmem(call, (size_t)(end - call), CODE("\x0f\x05"))); call++) {
		const uint8_t *at = call - min_u64(reach, (size_t)(call - code.data));

		for (; at + 1 + sizeof number <= call; at++) {
			bool is_move = (*at & 0xf8) == 0xb8 || *at == 0xc0;

			if (is_move && memcmp(at + 1, &number, sizeof number) == 0)
				return true;
		}
	}
	return false;
}
