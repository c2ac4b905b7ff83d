#include "unit.h"

#include "base/files.h"
#include "unwind/rule_libdw.h"
#include "unwind/rule_libunwind.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static const struct unwind_registers x86_64 = {.abi = ABI_X86_64, .ip = 16, .sp = 7, .fp = 6};

static bool has_recovery(const struct rule *rule, const struct recovery *wanted)
{
	for (size_t i = 0; i < rule->count; i++) {
		const struct recovery *recovery = &rule->recoveries[i];

		if (recovery->target == wanted->target)
			return recovery->kind == wanted->kind && recovery->offset == wanted->offset;
	}
	return false;
}

static bool rules_agree(const struct rule *a, const struct rule *b)
{
	if (!b || b->cfa_expression || b->is_signal_frame || b->is_outermost ||
	    a->cfa_register != b->cfa_register || a->cfa_offset != b->cfa_offset ||
	    a->count != b->count)
		return false;
	for (size_t i = 0; i < a->count; i++) {
		if (!has_recovery(b, &a->recoveries[i]))
			return false;
	}
	return true;
}

TEST(libunwind_and_libdw_agree_on_libc)
{
	Dl_info libc;

	ck_assert(dladdr(dlsym(RTLD_NEXT, "getppid"), &libc));
	AUTO_CLOSE int fd = open(libc.dli_fname, O_RDONLY);
	struct image *image = image_from_fd(fd);
	struct unw_addr_space *libunwind = libunwind_open();
	size_t from_libunwind = 0, from_libdw = 0;

	image_load_unwind_tables(image);
	for (uint64_t address = 0; address < image->eh_frame.address; address += 23) {
		struct rule *first = rule_from_libunwind(libunwind, image, address);
		struct rule *second = rule_from_libdw(image, address, &x86_64);

		if (first && !rules_agree(first, second))
			ck_abort_msg("they differ at %#lx", (unsigned long)address);
		from_libunwind += first != NULL;
		from_libdw += second != NULL;
		rule_free(first);
		rule_free(second);
	}
	ck_assert_uint_gt(from_libunwind, 10000);
	ck_assert_uint_gt(from_libunwind, from_libdw * 98 / 100);
	libunwind_close(libunwind);
	image_free(image);
}

static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t ip, uint64_t *result)
{
	struct cursor cursor = {.registers = x86_64, .word_size = 8};
	struct expression *expression = expression_new(operations, count);

	cursor_set(&cursor, x86_64.sp, 0x1000);
	cursor_set(&cursor, x86_64.ip, ip);
	bool evaluated = expression_evaluate(expression, &cursor, 0, result);
	free(expression);
	return evaluated;
}

TEST(expression_of_a_plt_entry)
{
	const Dwarf_Op plt[] = {
		{DW_OP_breg7, 8}, {DW_OP_breg16}, {DW_OP_lit15}, {DW_OP_and},  {DW_OP_lit11},
		{DW_OP_ge},       {DW_OP_lit3},   {DW_OP_shl},   {DW_OP_plus},
	};
	uint64_t cfa;

	ck_assert(evaluate(plt, ARRAY_LENGTH(plt), 0x40100a, &cfa));
	ck_assert_uint_eq(cfa, 0x1008);
	ck_assert(evaluate(plt, ARRAY_LENGTH(plt), 0x40100b, &cfa));
	ck_assert_uint_eq(cfa, 0x1010);
}

TEST(hostile_expressions_fail)
{
	const Dwarf_Op endless[] = {{DW_OP_skip, -3}};
	const Dwarf_Op overflow[] = {{DW_OP_lit0}, {DW_OP_skip, -4, .offset = 1}};
	const Dwarf_Op underflow[] = {{DW_OP_plus}};
	const Dwarf_Op no_such_register[] = {{DW_OP_bregx, 1000}};
	uint64_t result;

	ck_assert(!evaluate(endless, ARRAY_LENGTH(endless), 0, &result));
	ck_assert(!evaluate(overflow, ARRAY_LENGTH(overflow), 0, &result));
	ck_assert(!evaluate(underflow, ARRAY_LENGTH(underflow), 0, &result));
	ck_assert(!evaluate(no_such_register, ARRAY_LENGTH(no_such_register), 0, &result));
}
