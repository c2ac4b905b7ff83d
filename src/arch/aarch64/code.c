/* What aarch64 machine code says, for where there are no tables. */
#include "arch/aarch64/aarch64.h"

#define BRANCH_TARGET 0xd503245fU    /* bti c */
#define LOAD_SIGRETURN 0xd2801168U   /* mov x8, #139 */
#define SIGNAL_REGISTERS_OFFSET 312  /* Of x0 in struct rt_sigframe. */
#define CALLER_INSTRUCTION_LIMIT 512 /* How much of a caller is searched. */
#define LEAF_SIZE_LIMIT 128

uint32_t aarch64_instruction_at(struct source *memory, remote_ptr address)
{
	uint32_t instruction;

	return address % INSTRUCTION_SIZE == 0 &&
			       memory->read(memory, address, &instruction, sizeof instruction) ==
				       sizeof instruction
		       ? instruction
		       : 0;
}

bool aarch64_follows_call(struct source *memory, remote_ptr address)
{
	return is_call(aarch64_instruction_at(memory, address - INSTRUCTION_SIZE));
}

bool aarch64_follows_syscall(struct source *memory, remote_ptr address)
{
	return aarch64_instruction_at(memory, address - INSTRUCTION_SIZE) == SUPERVISOR_CALL;
}

static remote_ptr target_of(uint32_t instruction, remote_ptr address)
{
	return is_direct_call(instruction)
		       ? address + (uint64_t)signed_field(instruction, 0, 26) * INSTRUCTION_SIZE
		       : 0;
}

remote_ptr aarch64_direct_call_target(struct source *memory, remote_ptr address)
{
	address -= INSTRUCTION_SIZE;
	return target_of(aarch64_instruction_at(memory, address), address);
}

/* The pointer that "adrp x16, PAGE; ldr x17, [x16, OFFSET]" at ADDRESS loads from, or 0. */
static remote_ptr slot_of_stub(struct source *memory, remote_ptr address)
{
	address += aarch64_instruction_at(memory, address) == BRANCH_TARGET ? INSTRUCTION_SIZE : 0;

	uint32_t page = aarch64_instruction_at(memory, address);
	uint32_t load = aarch64_instruction_at(memory, address + INSTRUCTION_SIZE);
	uint64_t pages = (uint64_t)signed_field(page, 5, 19) << 2 | (page >> 29 & 3);

	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0;
	return (((address >> 12) + pages) << 12) + (load >> 10 & 0xfff) * sizeof(uint64_t);
}

bool aarch64_is_jump_stub(struct source *memory, remote_ptr address)
{
	return slot_of_stub(memory, address);
}

static remote_ptr past_stub(struct source *memory, remote_ptr address)
{
	remote_ptr slot = address ? slot_of_stub(memory, address) : 0;

	if (slot)
		memory->read(memory, slot, &address, sizeof address);
	return address;
}

/* stp x29, x30, [sp, #-N]! */
static bool opens_frame(uint32_t instruction)
{
	return (instruction & 0xffe07fff) == 0xa9a07bfd;
}

remote_ptr aarch64_find_link(struct source *memory, remote_ptr ip, remote_ptr callers_return)
{
	remote_ptr start = past_stub(memory, aarch64_direct_call_target(memory, callers_return));
	uint32_t code[CALLER_INSTRUCTION_LIMIT];
	size_t count = start ? memory->read(memory, start, code, sizeof code) / sizeof *code : 0;
	remote_ptr link = 0;

	for (size_t i = 0, frames = 0; i < count && (frames += opens_frame(code[i])) < 2; i++) {
		remote_ptr at = start + i * INSTRUCTION_SIZE;

		if (ip - past_stub(memory, target_of(code[i], at)) > LEAF_SIZE_LIMIT)
			continue;
		/* It could be either. */
		if (link)
			return 0;
		link = at + INSTRUCTION_SIZE;
	}
	return link;
}

bool aarch64_find_signal_context(struct source *memory, enum abi abi, remote_ptr address,
				 bool at_its_end, struct signal_context *context)
{
	address -= at_its_end ? 2 * INSTRUCTION_SIZE : 0;
	*context = (struct signal_context){SIGNAL_REGISTERS_OFFSET, arch_abi(abi)->dwarf_words};
	return aarch64_instruction_at(memory, address) == LOAD_SIGRETURN &&
	       aarch64_instruction_at(memory, address + INSTRUCTION_SIZE) == SUPERVISOR_CALL;
}

bool aarch64_makes_call(struct bytes code, uint32_t number)
{
	/* Compilers may load the number into any register first, but do so close by. */
	const size_t reach = 16 * INSTRUCTION_SIZE;
	size_t reach_ends = 0;

	for (size_t at = 0; at + INSTRUCTION_SIZE <= code.length; at += INSTRUCTION_SIZE) {
		uint32_t instruction;

		memcpy(&instruction, code.data + at, sizeof instruction);
		if (loads_number(instruction, number))
			reach_ends = at + reach;
		else if (instruction == SUPERVISOR_CALL && at < reach_ends)
			return true;
	}
	return false;
}
