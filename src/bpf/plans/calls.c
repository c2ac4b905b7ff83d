#include "bpf/planning.h"

#include <assert.h>
#include <linux/futex.h>
#include <sys/mman.h>

#include "arch/arch.h"
#include "bpf/plans/planner.h"

/* On each side of a futex word, for the lock that it is part of. */
#define LOCK_REACH 128

static_assert(ABI_X86_64 == 0 && ABI_I386 == 1 && ABI_AARCH64 == 2 &&
		      PLAN_ROW_LIMIT == SYSCALL_NUMBER_LIMIT,
	      "the programs have a plan for each row");

static void plan_arguments(struct planner *p, enum timing timing)
{
	struct operand args[SYSCALL_MAX_ARGS];

	for (unsigned i = 0; i < SYSCALL_MAX_ARGS; i++)
		args[i] = in_register(i);
	plan_signature(p, &(struct place){args, constant(0), constant(UINT64_MAX)},
		       p->syscall->signature, timing);
}

/* Whether the set leaves a descriptor out is known only for the first 64. */
static void plan_dump(const struct planner *p, const struct capture_options *options)
{
	struct planner whole = {p->code, p->syscall, p->abi, true, {.string_limit = INT32_MAX},
				false};
	bool is_write = syscall_register_of(p->syscall, ARG_TO) >= 0;
	const struct number_set *dumped = is_write ? options->dumped_writes : options->dumped_reads;
	uint64_t others = 0;
	SECTION(section, p->code);

	if (is_write == (syscall_register_of(p->syscall, ARG_FROM) >= 0) ||
	    number_set_is_empty(dumped))
		return;
	for (unsigned fd = 0; fd < 64; fd++)
		others |= (uint64_t)!number_set_has(dumped, fd) << fd;

	struct operand fd = convert(p->code, sizeof(uint32_t), in_register(0));

	require_equal(&section,
		      compute(p->code, OP_BIT_AND,
			      compute(p->code, OP_SHIFT_RIGHT, constant(others), fd), constant(1)),
		      constant(0));
	p->code->free_register = section.before.free_register;
	plan_arguments(&whole, AT_ONCE);
}

/* Its holder is read at once. Its name is looked for in memory that only a stop keeps still. */
static void plan_lock(struct planner *p)
{
	const uint64_t waits = 1 << FUTEX_WAIT | 1 << FUTEX_WAIT_BITSET | 1 << FUTEX_LOCK_PI |
			       1 << FUTEX_WAIT_REQUEUE_PI | 1 << FUTEX_LOCK_PI2;
	struct assembler *code = p->code;
	SECTION(section, code);

	if (p->syscall->arg_count == SYSCALL_MAX_ARGS && !strstr(p->syscall->name, "wait")) {
		struct operand command = compute(code, OP_BIT_AND, in_register(1), constant(0x7f));

		require_nonzero(&section,
				compute(code, OP_BIT_AND, constant(waits),
					compute(code, OP_SHIFT_LEFT, constant(1), command)));
	}
	capture(code, STEP_BYTES, in_register(0), constant(LOCK_REACH));
	capture(code, STEP_BYTES, plus(in_register(0), -(uint64_t)LOCK_REACH),
		constant(LOCK_REACH));
	capture(code, STEP_NEEDS_STOP, constant(0), constant(0));
}

static void plan_new_namespaces(struct planner *p)
{
	bool has_struct = syscall_has(p->syscall, CALL_CLONE_ARGS);

	if (has_struct)
		capture(p->code, STEP_BYTES, in_register(0), constant(sizeof(uint64_t)));
	if (has_struct || syscall_register_of(p->syscall, ARG_CLONE_FLAGS) >= 0)
		capture(p->code, STEP_NEEDS_STOP, constant(0), constant(0));
}

static bool hides_error(const struct syscall *syscall, const struct capture_options *options)
{
	return options->selection->errors_given && strcmp(syscall->name, "getsockopt") == 0;
}

static uint16_t plan_half(struct planner p, const struct capture_options *options, bool exiting)
{
	unsigned first = plan_begin(p.code);

	p.exiting = exiting;
	if (options->wants_arguments || hides_error(p.syscall, options))
		plan_arguments(&p, ON_ENTRY);
	/* A Unix socket's path may be relative. */
	if (!exiting && p.wants_operands && syscall_has(p.syscall, CALL_NAMES_ADDRESS) &&
	    syscall_register_of(p.syscall, ARG_TO) < 0)
		capture(p.code, STEP_DESCRIPTOR, constant((uint64_t)WORKING_DIRECTORY),
			constant(true));
	if (exiting)
		plan_dump(&p, options);
	if (exiting && options->decode.new_namespaces)
		plan_new_namespaces(&p);
	if (!exiting && options->has_locks &&
	    (syscall_has(p.syscall, CALL_FUTEX) || syscall_has(p.syscall, CALL_CONTINUES)))
		plan_lock(&p);
	return plan_end(p.code, first);
}

/* Only code matters. The length is of use if the mapping cannot be looked at. */
static uint16_t plan_mappings(struct assembler *code, const struct syscall *syscall)
{
	bool protects = syscall_has(syscall, CALL_PROTECTS);
	bool remaps = syscall_has(syscall, CALL_REMAPS);
	unsigned first = plan_begin(code);
	struct section section = section_begin(code);

	if (!remaps && !syscall_has(syscall, CALL_PACKED))
		require_nonzero(&section,
				compute(code, OP_BIT_AND, in_register(2), constant(PROT_EXEC)));
	if (protects || remaps || syscall_has(syscall, CALL_MAPS))
		capture(code, STEP_REGION, in_register(protects ? 0 : REGISTER_RESULT),
			syscall_has(syscall, CALL_PACKED) ? constant(1)
							  : in_register(remaps ? 2 : 1));
	section_end(&section);
	return plan_end(code, first);
}

static uint16_t flags_of(const struct syscall *syscall)
{
	return PLAN_KNOWN |
	       (strcmp(syscall->name, "io_uring_enter") == 0 ? PLAN_RUNS_OPERATIONS : 0) |
	       (syscall_has(syscall, CALL_INFALLIBLE) ? PLAN_INFALLIBLE : 0) |
	       (syscall_has(syscall, CALL_EXECS) ? PLAN_EXECS : 0) |
	       (syscall_has(syscall, CALL_EXITS) ? PLAN_EXITS : 0) |
	       (syscall_has(syscall, CALL_CONTINUES) ? PLAN_CONTINUES : 0);
}

static void add_multiplexer(struct plans *plans, struct call_plan *plan,
			    const struct syscall *syscall, uint8_t index)
{
	assert(index < MULTIPLEXER_LIMIT);
	plan->multiplexer = index;
	plan->selector_mask = syscall->selector_mask;
	plan->flags |= strcmp(syscall->name, "ipc") == 0 ? 0 : PLAN_ARGUMENTS_IN_MEMORY;
	for (unsigned selector = 0; selector < SELECTOR_LIMIT; selector++) {
		const struct syscall *inner = syscall_inside(syscall, selector);

		plans->inner_rows[index * SELECTOR_LIMIT + selector] = inner ? inner->row : 0;
	}
}

static void plan_call(struct call_plan *plan, struct planner p,
		      const struct capture_options *options)
{
	*plan = (struct call_plan){.flags = flags_of(p.syscall), .arg_count = p.syscall->arg_count};
	if (options->has_stacks)
		plan->mappings = plan_mappings(p.code, p.syscall);
	if (!syscall_set_has(&options->selection->calls, p.abi, p.syscall->row))
		return;
	/* -P looks at every descriptor that is polled. */
	p.options.abbreviate &= !(p.wants_operands && syscall_has(p.syscall, CALL_POLLFDS));
	plan->flags |= PLAN_SELECTED | (hides_error(p.syscall, options) ? PLAN_HIDES_ERROR : 0);
	memcpy(plan->sqe_fields, p.syscall->sqe_fields, sizeof plan->sqe_fields);
	plan->entry = plan_half(p, options, false);
	plan->exit = plan_half(p, options, true);
	if (!plan->exit && !wants_descriptors(&p) &&
	    p.syscall->classes & (CLASS_FILE | CLASS_DESC | CLASS_NET) &&
	    !(p.syscall->classes & (CLASS_MEMORY | CLASS_PROCESS)))
		plan->flags |= PLAN_KEEPS_INPUT;
}

size_t plans_compile(struct plans *plans, struct plan_step steps[PLAN_STEP_LIMIT],
		     const struct capture_options *options)
{
	struct assembler code = {.steps = steps};
	uint8_t multiplexer_count = 0;

	for (unsigned index = 0; index < ARRAY_LENGTH(plans->calls); index++) {
		enum abi abi = index < PLAN_ROW_LIMIT ? arch_host()->native : arch_host()->compat;
		const struct syscall *syscall =
			abi % PLAN_ABI_COUNT == index / PLAN_ROW_LIMIT
				? syscall_by_row(abi, index % PLAN_ROW_LIMIT)
				: NULL;

		if (!syscall || (syscall->is_operation && !options->has_operations))
			continue;
		plan_call(&plans->calls[index],
			  (struct planner){&code, syscall, abi, false, options->decode,
					   options->wants_operands},
			  options);
		if (syscall->selector_mask)
			add_multiplexer(plans, &plans->calls[index], syscall, ++multiplexer_count);
	}
	return code.count;
}
