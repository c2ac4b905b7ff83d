#include "arch/registers.h"

int arch_get_registers(pid_t tid, struct registers *registers)
{
	registers->call_is_forgotten = registers->is_rewound = false;
	return arch_host()->get_registers(tid, registers);
}

int arch_set_registers(pid_t tid, const struct registers *registers)
{
	return arch_host()->set_registers(tid, registers);
}

enum abi arch_code_abi(const struct registers *registers)
{
	return arch_host()->code_abi(registers);
}

uint64_t arch_call_number(const struct registers *registers)
{
	return (uint64_t)(int32_t)registers->words[arch_host()->number_word];
}

uint64_t arch_call_argument(const struct registers *registers, enum abi abi, unsigned index)
{
	return abi_unsigned_word(abi, registers->words[arch_abi(abi)->argument_words[index]]);
}

int64_t arch_call_result(const struct registers *registers, enum abi abi)
{
	return abi_signed_word(abi, registers->words[arch_host()->result_word]);
}

remote_ptr arch_stack_pointer(const struct registers *registers)
{
	return registers->words[arch_host()->sp_word];
}

remote_ptr arch_instruction_pointer(const struct registers *registers)
{
	return registers->words[arch_host()->ip_word];
}

/* KNOWN has a bit for each word that has a value. */
static void renumber(const struct registers *registers, uint64_t known, enum abi abi,
		     bool in_syscall, struct unwind_registers *unwind)
{
	const struct arch_abi *use = arch_abi(abi);

	*unwind = (struct unwind_registers){.abi = abi,
					    .ip = use->ip,
					    .sp = use->sp,
					    .fp = use->fp,
					    .link = use->link,
					    .in_syscall = in_syscall,
					    .unknown = ~known ? UINT64_MAX : 0};
	for (unsigned number = 0; number <= use->ip; number++) {
		unwind->value[number] =
			abi_unsigned_word(abi, registers->words[use->dwarf_words[number]]);
		unwind->unknown &= ~((known >> use->dwarf_words[number] & 1) << number);
	}
}

void arch_unwind_registers(const struct registers *registers, struct unwind_registers *unwind)
{
	renumber(registers, UINT64_MAX, arch_code_abi(registers),
		 arch_call_number(registers) != NO_SYSCALL, unwind);
}

static uint64_t put(struct registers *registers, unsigned word, uint64_t value)
{
	registers->words[word] = value;
	return UINT64_C(1) << word;
}

void arch_unwind_registers_of_sleeper(enum abi abi, remote_ptr ip, remote_ptr sp,
				      const uint64_t *args, struct unwind_registers *unwind)
{
	const struct arch *arch = arch_of(abi);
	struct registers registers = {0};
	uint64_t known = put(&registers, arch->ip_word, ip) | put(&registers, arch->sp_word, sp);

	for (unsigned i = 0; args && i < SYSCALL_MAX_ARGS; i++)
		known |= put(&registers, arch->abis[abi]->argument_words[i], args[i]);
	renumber(&registers, known, abi, args, unwind);
}

void arch_unwind_sampled_registers(bool is_32_bit, uint64_t mask, const uint64_t *values,
				   struct unwind_registers *unwind)
{
	const struct arch *arch = arch_host();
	struct registers registers = {0};
	uint64_t known = mask & arch->perf_general ? UINT64_MAX : 0;

	for (unsigned bit = 0; mask >> bit; bit++) {
		if (mask >> bit & 1)
			known |= put(&registers, arch->perf_words[bit], *values++);
	}
	renumber(&registers, known, is_32_bit ? arch->compat : arch->native, false, unwind);
}

int arch_change_call_number(pid_t tid, uint64_t number)
{
	return arch_host()->set_word(tid, arch_host()->number_word, number);
}

int arch_change_argument(pid_t tid, enum abi abi, unsigned index, uint64_t value)
{
	return arch_host()->set_word(tid, arch_abi(abi)->argument_words[index], value);
}

int arch_change_result(pid_t tid, int64_t result)
{
	return arch_host()->set_word(tid, arch_host()->result_word, (uint64_t)result);
}

int arch_change_instruction_pointer(pid_t tid, remote_ptr address)
{
	return arch_host()->set_word(tid, arch_host()->ip_word, address);
}

static void aim_at_call(struct registers *registers, remote_ptr instruction, uint64_t number)
{
	const struct arch *arch = arch_host();

	put(registers, arch->ip_word, instruction);
	/* The first of these may be overwritten by the second, or be the first argument's place. */
	put(registers, arch->result_word, arch_call_argument(registers, arch->native, 0));
	put(registers, arch->request_word, number);
	/* Or the kernel would restart the call that was interrupted. */
	put(registers, arch->number_word, NO_SYSCALL);
}

void arch_rewind_call(struct registers *registers)
{
	aim_at_call(registers,
		    arch_instruction_pointer(registers) -
			    arch_abi(arch_code_abi(registers))->call_instruction.length,
		    registers->words[arch_host()->number_word]);
}

void arch_prepare_call(struct registers *registers, enum abi abi, remote_ptr instruction,
		       uint64_t number, const uint64_t args[SYSCALL_MAX_ARGS])
{
	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		put(registers, arch_abi(abi)->argument_words[i], args[i]);
	aim_at_call(registers, instruction, number);
}

bool arch_loses_first_argument(void)
{
	return arch_host()->recover_call;
}

bool arch_get_call_registers(pid_t tid, struct registers *registers)
{
	return arch_get_registers(tid, registers) == 0 &&
	       (!arch_host()->recover_call || arch_host()->recover_call(tid, registers));
}

void arch_supply_result(struct registers *registers, int64_t result)
{
	put(registers, arch_host()->result_word, (uint64_t)result);
}
