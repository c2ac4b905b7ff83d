#include "unwind/walk.h"

/* Signal frames may move the stack pointer anywhere, so a corrupt chain of them can be a ring. */
#define SIGNAL_FRAME_LIMIT 1024
#define SHORT_EPILOGUE_STEPS 6

/* After a call through a bad pointer, the return address is on top of the stack. */
static const struct site bad_call = {.way_out = WAY_FRAMELESS};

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

	if (!cursor_read_return_address(cursor, slot, &ip) || !is_return_address(walk, ip))
		return false;
	if (slot != walk->sp)
		cursor->lost = UINT64_MAX;
	cursor_set(cursor, cursor->registers.ip, ip);
	cursor_set(cursor, cursor->registers.sp, slot + cursor->word_size);
	cursor_set(cursor, cursor->registers.fp, caller_fp);
	walk->sp_is_too_low = cursor->registers.link;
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
	struct cursor *cursor = &walk->cursor;
	uint64_t fp, ip;

	if (walk->arrival == ARRIVAL_RETURN)
		return false;
	if (!cursor->registers.link)
		return cursor_get(cursor, cursor->registers.fp, &fp) &&
		       return_through(walk, walk->sp, fp);
	if (!cursor_get(cursor, cursor->registers.link, &ip) ||
	    !is_return_address(walk, without_signature(ip)))
		return false;
	cursor_set(cursor, cursor->registers.ip, ip);
	walk->sp_is_too_low = true;
	return true;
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

/* No table vouches for such a rule. */
static bool apply_read_rule(struct walk *walk, const struct rule *rule)
{
	struct cursor caller = walk->cursor;
	uint64_t ip;

	if (!rule || !rule_apply(rule, &caller) || !cursor_get_ip(&caller, &ip) ||
	    !is_return_address(walk, ip))
		return false;
	walk->cursor = caller;
	return true;
}

/* Generated code can change, so this is not kept. */
static bool leave_by_epilogue(struct walk *walk)
{
	const struct arch *arch = arch_of(walk->cursor.registers.abi);
	struct frame_shape shape;

	if (walk->cursor.registers.abi != arch->native ||
	    !arch->shape_from_epilogue(walk->cursor.stack->memory, walk->ip,
				       walk->arrival == ARRIVAL_RETURN, SHORT_EPILOGUE_STEPS,
				       &shape))
		return false;

	struct rule *rule = rule_from_shape(&shape, &walk->cursor.registers);
	bool has_left = apply_read_rule(walk, rule);

	rule_free(rule);
	return has_left;
}

static bool move_cursor(struct walk *walk, const struct site *site)
{
	switch (site->way_out) {
	case WAY_RULE:
		return rule_apply(site->rule, &walk->cursor);
	case WAY_READ_RULE:
		return apply_read_rule(walk, site->rule);
	case WAY_SIGNAL_CONTEXT:
		return leave_signal_frame(walk);
	case WAY_FRAME_POINTER:
		return step_by_frame_pointer(walk);
	case WAY_FRAMELESS:
		/* The frame pointer would be an outer function's, and skip those in between. */
		return step_out_of_leaf(walk);
	case WAY_UNKNOWN:
		/* A link register always looks right, also when it is left from an earlier call. */
		return leave_by_epilogue(walk) ||
		       (!walk->cursor.registers.link && step_out_of_leaf(walk)) ||
		       step_by_frame_pointer(walk);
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

bool walk_step(struct walk *walk, const struct site *site)
{
	site = site ? site : &bad_call;

	const struct unwind_registers *roles = &walk->cursor.registers;
	bool is_signal_frame =
		site->way_out == WAY_SIGNAL_CONTEXT || (site->rule && site->rule->is_signal_frame);
	remote_ptr callee_sp = walk->sp;
	bool may_move_down = walk->arrival != ARRIVAL_RETURN || walk->has_no_frame ||
			     (site->runtime == RUNTIME_GO && site->way_out == WAY_READ_RULE);

	walk->sp_is_too_low = walk->has_no_frame = false;
	if (!move_cursor(walk, site) || !cursor_get_ip(&walk->cursor, &walk->ip) ||
	    !cursor_get(&walk->cursor, roles->sp, &walk->sp))
		return false;
	if (walk->copied)
		keep_popped_registers(walk);
	walk->arrival = is_signal_frame ? ARRIVAL_INTERRUPTED : ARRIVAL_RETURN;
	if (is_signal_frame)
		return ++walk->signal_frames <= SIGNAL_FRAME_LIMIT;
	/* vfork has taken its return address off the stack, and longjmp is leaving the stack. */
	return walk->sp > callee_sp || may_move_down;
}

/* musl's entry code clears the link register and the frame pointer, and then jumps. */
bool walk_is_at_first_frame(const struct walk *walk, const struct site *site)
{
	struct cursor caller = walk->cursor;
	uint64_t ip, fp;

	return caller.registers.link && site && site->way_out == WAY_READ_RULE && site->rule &&
	       rule_apply(site->rule, &caller) && cursor_get_ip(&caller, &ip) && !ip &&
	       cursor_get(&caller, caller.registers.fp, &fp) && !fp;
}

void walk_jump(struct walk *walk, remote_ptr ip, remote_ptr sp, remote_ptr fp)
{
	struct cursor *cursor = &walk->cursor;

	cursor->lost = UINT64_MAX;
	cursor_set(cursor, cursor->registers.ip, walk->ip = without_signature(ip));
	cursor_set(cursor, cursor->registers.sp, walk->sp = sp);
	if (fp)
		cursor_set(cursor, cursor->registers.fp, fp);
	walk->arrival = ARRIVAL_RETURN;
	walk->copied = NULL;
	walk->sp_is_too_low = false;
}

bool walk_step_if_returning(struct walk *walk)
{
	struct cursor *cursor = &walk->cursor;

	if (!leave_by_epilogue(walk))
		return false;
	walk->arrival = ARRIVAL_RETURN;
	return cursor_get_ip(cursor, &walk->ip) &&
	       cursor_get(cursor, cursor->registers.sp, &walk->sp);
}

void walk_add_frames(const struct walk *walk, const struct site *site, struct frame_list *list)
{
	if (!site) {
		frame_list_add(list, frame_pool_get(&address_space_modules(walk->space)->frames,
						    &(struct frame){.offset = walk->ip}));
	} else if (site->is_generated) {
		remote_ptr address = site_frame_address(walk->ip, site->frames[0]);

		frame_list_add(list,
			       address_space_name_generated(walk->space, address, site->frames[0]));
	} else {
		for (size_t i = 0; i < site->frame_count; i++)
			frame_list_add(list, site->frames[i]);
	}
}

remote_ptr walk_function_start(const struct walk *walk, const struct site *site)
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

	if (!(cursor->lost >> fp & 1) || site->rule->cfa_register != fp ||
	    !abi_is_native(cursor->registers.abi))
		return;

	remote_ptr start = walk_function_start(walk, site);
	if (!start || !arch->frame_size(memory, start, &size) ||
	    !cursor_read_return_address(cursor, walk->sp + size + cursor->word_size, &ip) ||
	    !is_return_address(walk, ip))
		return;

	/* After an alloca the size is wrong, and this may be what an earlier call left. */
	remote_ptr called = arch->direct_call_target(memory, ip);
	if (!called || called == start || arch->is_jump_stub(memory, called))
		cursor_set(cursor, fp, walk->sp + size);
}

/* The frame pointer points to where the rule says that the caller's is saved. */
static void recover_stack_pointer(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_registers *roles = &cursor->registers;
	const struct recovery *saved = rule_recovery_of(rule, roles->fp);
	uint64_t fp;

	if (rule->cfa_expression || rule->cfa_register != roles->sp || rule->is_outermost)
		return;
	if (saved && saved->kind == SAVED_AT_OFFSET && cursor_get(cursor, roles->fp, &fp) &&
	    fp - saved->offset - rule->cfa_offset >= walk->sp)
		cursor_set(cursor, roles->sp, walk->sp = fp - saved->offset - rule->cfa_offset);
	else
		cursor_set_lost(cursor, roles->sp);
}

/* Nor does /proc give the link register. gcc puts the caller's own at the bottom of its frame. */
static void recover_link(struct walk *walk, const struct rule *rule)
{
	struct cursor *cursor = &walk->cursor;
	const struct unwind_registers *roles = &cursor->registers;
	remote_ptr record = walk->sp + rule->cfa_offset, callers_return;

	if (rule->cfa_register != roles->sp || rule_recovery_of(rule, roles->link) ||
	    !cursor_read_return_address(cursor, record + cursor->word_size, &callers_return))
		return;

	remote_ptr link =
		arch_of(roles->abi)->find_link(cursor->stack->memory, walk->ip, callers_return);

	if (link)
		cursor_set(cursor, roles->link, link);
}

void walk_recover_registers(struct walk *walk, const struct site *site)
{
	const struct cursor *cursor = &walk->cursor;

	if (!site || !site->rule)
		return;
	if (walk->sp_is_too_low)
		recover_stack_pointer(walk, site->rule);
	if (walk->arrival == ARRIVAL_SYSCALL && cursor->registers.link &&
	    cursor->lost >> cursor->registers.link & 1)
		recover_link(walk, site->rule);
	recover_frame_pointer(walk, site);
}
