#include "unwind/unwinder.h"

#include "base/memory.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/maps/processes.h"
#include "unwind/site.h"

/* Signal frames may move the stack pointer anywhere, so a corrupt chain of them can be a ring. */
#define SIGNAL_FRAME_LIMIT 1024
#define STACK_TOP_SLOTS 256
#define FRAME_STATE_LIMIT 256

struct unwinder {
	struct unwind_options options;
	struct process_table processes;
	struct site_cache *sites;

	struct stack stack;
	const struct frame **frames;
	size_t capacity;

	/* By tid, where its last walk ended: only a hint, so threads may share a slot. */
	remote_ptr stack_tops[STACK_TOP_SLOTS];
	struct stack_window window;
};

enum walk_kind {
	WALK_BY_ANY_MEANS,
	WALK_BY_RULES,
	WALK_OF_COPY
};

struct walk {
	struct address_space *space;
	struct cursor cursor;
	remote_ptr ip, sp;
	enum arrival arrival;
	unsigned signal_frames;
	const struct unwind_registers *copied; /* The first frame's, if the stack is a copy. */
};

/* After a call through a bad pointer, the return address is on top of the stack. */
static const struct site bad_call = {.way_out = WAY_FRAMELESS};

struct unwinder *unwinder_new(const struct unwind_options *options)
{
	struct unwinder *unwinder = xcalloc(1, sizeof *unwinder);
	struct module_set *modules = &unwinder->processes.modules;

	unwinder->options = *options;
	unwinder->sites = site_cache_new(modules);
	modules->trusts_permanent_code = options->trusts_permanent_code;
	modules->detail = options->detail;
	modules->debuginfod = options->debuginfod ? debuginfod_new() : NULL;
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	site_cache_free(unwinder->sites);
	process_table_release(&unwinder->processes);
	free(unwinder->frames);
	free(unwinder);
}

void unwinder_set_mapping_epoch(struct unwinder *unwinder, uint64_t epoch)
{
	unwinder->processes.modules.mapping_epoch = epoch;
}

struct frame_pool *unwinder_frames(struct unwinder *unwinder)
{
	return &unwinder->processes.modules.frames;
}

void unwinder_forget(struct unwinder *unwinder, pid_t tid)
{
	process_table_forget(&unwinder->processes, tid);
}

static bool is_return_address(const struct walk *walk, remote_ptr address)
{
	struct source *memory = walk->cursor.stack->memory;
	enum abi abi = walk->cursor.registers.abi;
	const struct arch *arch = arch_of(abi);

	return address_space_find(walk->space, address - 1) &&
	       (arch->follows_call(memory, address) ||
		arch->find_signal_context(memory, abi, address, false,
					  &(struct signal_context){0}));
}

/* Without a table, nothing says where the callee saved the other registers. */
static bool return_through(struct walk *walk, remote_ptr slot, uint64_t caller_fp)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t ip;

	if (!cursor_read_word(cursor, slot, &ip) || !is_return_address(walk, ip))
		return false;
	if (slot != walk->sp)
		cursor->lost = UINT64_MAX;
	cursor_set(cursor, cursor->registers.ip, ip);
	cursor_set(cursor, cursor->registers.sp, slot + cursor->word_size);
	cursor_set(cursor, cursor->registers.fp, caller_fp);
	return true;
}

static bool step_by_frame_pointer(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	uint64_t fp, caller_fp;

	return cursor_get(cursor, cursor->registers.fp, &fp) && fp >= walk->sp &&
	       fp % cursor->word_size == 0 && cursor_read_word(cursor, fp, &caller_fp) &&
	       return_through(walk, fp + cursor->word_size, caller_fp);
}

/* A function that has made no call may have pushed nothing. */
static bool step_out_of_leaf(struct walk *walk)
{
	uint64_t fp;

	return walk->arrival != ARRIVAL_RETURN &&
	       cursor_get(&walk->cursor, walk->cursor.registers.fp, &fp) &&
	       return_through(walk, walk->sp, fp);
}

static bool leave_signal_frame(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;
	enum abi abi = cursor->registers.abi;
	struct signal_context context;
	uint64_t sp;

	if (!arch_of(abi)->find_signal_context(cursor->stack->memory, abi, walk->ip,
					       walk->arrival == ARRIVAL_SYSCALL, &context) ||
	    !cursor_get(cursor, cursor->registers.sp, &sp))
		return false;
	for (unsigned number = 0; number <= cursor->registers.ip; number++)
		cursor_set_saved_at(cursor, number,
				    sp + (uint64_t)context.offset +
					    (uint64_t)context.slots[number] * cursor->word_size);
	return true;
}

static bool move_cursor(struct walk *walk, const struct site *site)
{
	switch (site->way_out) {
	case WAY_RULE:
		return rule_apply(site->rule, &walk->cursor);
	case WAY_SIGNAL_CONTEXT:
		return leave_signal_frame(walk);
	case WAY_FRAME_POINTER:
		return step_by_frame_pointer(walk);
	case WAY_FRAMELESS:
		/* The frame pointer would be an outer function's, and skip those in between. */
		return step_out_of_leaf(walk);
	case WAY_UNKNOWN:
		return step_out_of_leaf(walk) || step_by_frame_pointer(walk);
	default:
		return false;
	}
}

/* In an epilogue, the table still has a register in the slot that it has been popped from. */
static void keep_popped_registers(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;

	for (unsigned i = 0; i < UNWIND_REGISTER_LIMIT; i++) {
		if (cursor->saved >> i & 1 &&
		    cursor->registers.value[i] < walk->copied->value[walk->copied->sp])
			cursor_set(cursor, i, walk->copied->value[i]);
	}
	walk->copied = NULL;
}

static bool step(struct walk *walk, const struct site *site)
{
	const struct unwind_registers *roles = &walk->cursor.registers;
	bool is_signal_frame =
		site->way_out == WAY_SIGNAL_CONTEXT || (site->rule && site->rule->is_signal_frame);
	remote_ptr callee_sp = walk->sp;
	enum arrival callee_arrival = walk->arrival;

	if (!move_cursor(walk, site) || !cursor_get(&walk->cursor, roles->ip, &walk->ip) ||
	    !cursor_get(&walk->cursor, roles->sp, &walk->sp))
		return false;
	if (walk->copied)
		keep_popped_registers(walk);
	walk->arrival = is_signal_frame ? ARRIVAL_INTERRUPTED : ARRIVAL_RETURN;
	if (is_signal_frame)
		return ++walk->signal_frames <= SIGNAL_FRAME_LIMIT;
	/* vfork has taken its return address off the stack, and longjmp is leaving the stack. */
	return walk->sp > callee_sp || callee_arrival != ARRIVAL_RETURN;
}

static void add_frame(struct unwinder *unwinder, const struct frame *frame)
{
	if (unwinder->stack.count == unwinder->capacity)
		unwinder->frames = array_grow(unwinder->frames, unwinder->stack.count,
					      &unwinder->capacity, sizeof(const struct frame *));
	unwinder->frames[unwinder->stack.count++] = frame;
}

static void add_frames(struct unwinder *unwinder, const struct walk *walk, const struct site *site)
{
	if (!site) {
		add_frame(unwinder, frame_pool_get(&unwinder->processes.modules.frames,
						   &(struct frame){.offset = walk->ip}));
	} else if (site->is_generated) {
		remote_ptr address = site_frame_address(walk->ip, site->frames[0]);

		add_frame(unwinder,
			  address_space_name_generated(walk->space, address, site->frames[0]));
	} else {
		for (size_t i = 0; i < site->frame_count; i++)
			add_frame(unwinder, site->frames[i]);
	}
}

static remote_ptr function_start(const struct walk *walk, const struct site *site)
{
	const struct frame *frame = site->frames[site->frame_count - 1];

	return frame->symbol ? site_frame_address(walk->ip, frame) - frame->symbol_offset : 0;
}

/* /proc gives only a thread's sp and ip, and libc's system calls leave the frame pointer alone. */
static void recover_frame_pointer(struct walk *walk, const struct site *site)
{
	struct cursor *cursor = &walk->cursor;
	struct source *memory = cursor->stack->memory;
	const struct arch *arch = arch_of(cursor->registers.abi);
	unsigned fp = cursor->registers.fp;
	uint64_t size, ip;

	if (!(cursor->lost >> fp & 1) || !site || !site->rule || site->rule->cfa_register != fp ||
	    !abi_is_native(cursor->registers.abi))
		return;

	remote_ptr start = function_start(walk, site);
	if (!start || !arch->frame_size(memory, start, &size) ||
	    !cursor_read_word(cursor, walk->sp + size + cursor->word_size, &ip) ||
	    !is_return_address(walk, ip))
		return;

	/* After an alloca the size is wrong, and this may be what an earlier call left. */
	remote_ptr called = arch->direct_call_target(memory, ip);
	if (!called || called == start || arch->is_jump_stub(memory, called))
		cursor_set(cursor, fp, walk->sp + size);
}

static enum stack_end walk_stack(struct unwinder *unwinder, struct walk *walk, bool by_rules_only)
{
	for (uint32_t depth = 0; depth < unwinder->options.frame_limit; depth++) {
		const struct site *site = site_cache_find(unwinder->sites, walk->space,
							  &walk->cursor, walk->ip, walk->arrival);

		add_frames(unwinder, walk, site);
		if (site && site->way_out == WAY_NONE_NEEDED)
			return STACK_COMPLETE;
		if (!by_rules_only)
			recover_frame_pointer(walk, site);
		else if (!site || site->way_out != WAY_RULE)
			return STACK_BROKEN;
		if (!step(walk, site ? site : &bad_call))
			return STACK_BROKEN;
	}
	return STACK_TOO_DEEP;
}

struct address_space *unwinder_visit(struct unwinder *unwinder, pid_t tid, struct source *memory)
{
	return process_table_visit(&unwinder->processes, tid, memory);
}

static remote_ptr *stack_top_of(struct unwinder *unwinder, pid_t tid)
{
	return &unwinder->stack_tops[(uint32_t)tid % STACK_TOP_SLOTS];
}

static void begin_walk(struct unwinder *unwinder, pid_t tid,
		       const struct unwind_registers *registers, struct source *memory,
		       struct walk *walk)
{
	uint64_t size = *stack_top_of(unwinder, tid) - registers->value[registers->sp];

	walk->ip = registers->value[registers->ip];
	walk->sp = registers->value[registers->sp];
	walk->arrival = registers->in_syscall ? ARRIVAL_SYSCALL : ARRIVAL_INTERRUPTED;
	walk->signal_frames = 0;
	walk->copied = NULL;
	cursor_start(&walk->cursor, registers, &unwinder->window, memory,
		     size <= STACK_WINDOW_SIZE ? size : 0);
}

static const struct stack *capture(struct unwinder *unwinder, struct address_space *space,
				   pid_t tid, const struct unwind_registers *registers,
				   struct source *memory, enum walk_kind kind)
{
	struct walk walk;

	walk.space = space;
	module_set_take_arrivals(&unwinder->processes.modules);
	begin_walk(unwinder, tid, registers, memory, &walk);
	walk.copied = kind == WALK_OF_COPY ? registers : NULL;
	unwinder->stack.count = 0;
	unwinder->stack.end = walk_stack(unwinder, &walk, kind == WALK_BY_RULES);
	unwinder->stack.frames = unwinder->frames;
	*stack_top_of(unwinder, tid) = walk.sp;
	return &unwinder->stack;
}

const struct stack *unwinder_capture(struct unwinder *unwinder, pid_t tid,
				     const struct unwind_registers *registers,
				     struct source *memory)
{
	return capture(unwinder, unwinder_visit(unwinder, tid, memory), tid, registers, memory,
		       WALK_BY_ANY_MEANS);
}

const struct stack *unwinder_try_capture(struct unwinder *unwinder, pid_t tid,
					 const struct unwind_registers *registers,
					 struct source *memory)
{
	const struct stack *stack = capture(unwinder, unwinder_visit(unwinder, tid, memory), tid,
					    registers, memory, WALK_BY_RULES);

	return stack->end == STACK_BROKEN ? NULL : stack;
}

struct address_space *unwinder_new_space(struct unwinder *unwinder, struct region_oracle *oracle)
{
	struct address_space *space = address_space_new(&unwinder->processes.modules);

	address_space_set_oracle(space, oracle);
	return space;
}

const struct stack *unwinder_capture_copy(struct unwinder *unwinder, struct address_space *space,
					  pid_t tid, const struct unwind_registers *registers,
					  struct source *memory)
{
	address_space_visit(space, tid, memory);
	return capture(unwinder, space, tid, registers, memory, WALK_OF_COPY);
}

static struct frame_state *add_state(struct frame_states *states, const struct walk *walk,
				     const struct site *site)
{
	states->frames = array_grow(states->frames, states->count, &states->capacity,
				    sizeof *states->frames);

	struct frame_state *state = &states->frames[states->count++];

	state->frame = site ? site->frames[site->frame_count - 1] : NULL;
	state->ip = walk->ip;
	state->code = walk->ip - (walk->arrival != ARRIVAL_INTERRUPTED);
	state->function = site ? function_start(walk, site) : 0;
	state->sp = walk->sp;
	state->cfa = 0;
	state->known = ~walk->cursor.lost;
	if (walk->arrival == ARRIVAL_RETURN)
		state->known &= arch_abi(walk->cursor.registers.abi)->preserved;
	state->saved = walk->cursor.saved;
	memcpy(state->value, walk->cursor.registers.value, sizeof state->value);
	return state;
}

void unwinder_capture_states(struct unwinder *unwinder, struct address_space *space, pid_t tid,
			     const struct unwind_registers *registers, struct source *memory,
			     struct frame_states *states)
{
	struct walk walk;

	walk.space = space;
	begin_walk(unwinder, tid, registers, memory, &walk);
	states->count = 0;
	states->abi = registers->abi;
	while (states->count < FRAME_STATE_LIMIT) {
		const struct site *site = site_cache_find(unwinder->sites, walk.space, &walk.cursor,
							  walk.ip, walk.arrival);

		recover_frame_pointer(&walk, site);

		struct frame_state *state = add_state(states, &walk, site);
		states->is_complete = site && site->way_out == WAY_NONE_NEEDED;
		if (states->is_complete || !step(&walk, site ? site : &bad_call))
			break;
		state->cfa = walk.sp;
	}
	*stack_top_of(unwinder, tid) = walk.sp;
}

bool frame_states_register(const struct frame_states *states, size_t index, uint64_t number,
			   struct source *memory, uint64_t *value)
{
	const struct frame_state *state = &states->frames[index];

	if (number >= UNWIND_REGISTER_LIMIT || !(state->known >> number & 1))
		return false;
	*value = 0;
	if (state->saved >> number & 1)
		return memory->read(memory, state->value[number], value,
				    abi_word_size(states->abi)) == abi_word_size(states->abi);
	*value = state->value[number];
	return true;
}
