#include "locks/names/lookup.h"

#include "base/clock.h"
#include "base/memory.h"
#include "locks/names/library.h"

/* Thread-local storage and the thread's descriptor lie above its frames. */
#define ABOVE_FRAMES (UINT64_C(64) << 10)

/* How far below a lock its frame's last return address is sought. */
#define SCAN_SIZE 16384
#define SCAN_CANDIDATE_LIMIT 256

struct holder {
	struct described_frame frame;
	const struct local *local;
	struct object lock;
	enum fit fit;
};

static bool find_holder(struct lock_search *sought, const struct frames *frames,
			struct holder *best)
{
	const struct frame_states *states = &frames->states;
	size_t index = 0;

	while (index < states->count && (sought->word < states->frames[index].sp ||
					 sought->word >= states->frames[index].cfa))
		index++;
	if (index == states->count || !frames_describe(frames, index, &best->frame))
		return false;
	best->fit = FIT_NONE;
	for (size_t i = 0; i < best->frame.locals->count; i++) {
		const struct local *local = &best->frame.locals->locals[i];
		struct place place;

		if (local->type->is_open_ended || !frames_locate(&best->frame, local, &place) ||
		    !place.address)
			continue;

		struct object object = {local->type, NULL, place.address, NO_STEP};
		enum fit fit = object_narrow(sought, &object);

		if (fit > best->fit)
			*best = (struct holder){best->frame, local, object, fit};
	}
	return best->fit != FIT_NONE;
}

/* Whether the return address of frame INDEX says which function the frame is of. */
static bool is_only_callee(const struct frames *frames, size_t index)
{
	const struct frame_state *caller = &frames->states.frames[index + 1];
	struct source *memory = frames->waiter->memory;
	const struct frame *callee = caller[-1].frame;
	const struct arch *arch = arch_of(frames->states.abi);
	remote_ptr called = arch->direct_call_target(memory, caller->ip);

	if (!callee || !caller->frame)
		return false;
	/* A library calls one main function, or one start routine, in each thread. */
	return frames_is_called_directly(frames, index) ||
	       (called && callee->module != caller->frame->module &&
		arch->is_jump_stub(memory, called)) ||
	       library_owns_file(caller->frame->module) ||
	       library_starts_threads(caller->frame->symbol);
}

/* If so, frame FIRST lives as long as the return addresses above it do, whatever the thread does.
 */
static bool has_fixed_callers(const struct frames *frames, size_t first)
{
	/* The outermost frame makes one call. */
	for (size_t i = first; i + 2 < frames->states.count; i++) {
		if (!is_only_callee(frames, i))
			return false;
	}
	return frames->states.is_complete;
}

static bool is_settled(const struct frames *frames, const struct holder *holder)
{
	return has_fixed_callers(frames, holder->frame.index) &&
	       !locals_may_share_place(holder->frame.info, holder->frame.locals, holder->local);
}

static void add_return_addresses(struct finding *finding, const struct frames *frames, size_t first)
{
	const struct frame_states *states = &frames->states;

	for (size_t i = first; i + 1 < states->count; i++) {
		struct clue clue = {.at = states->frames[i].cfa - abi_word_size(states->abi),
				    .size = (uint8_t)abi_word_size(states->abi)};

		if (memory_read_number(frames->waiter->memory, clue.at, clue.size, &clue.value))
			finding_add_clue(finding, clue);
	}
}

static void name_holder(const struct lookup *lookup, const struct frames *frames,
			const struct holder *holder, bool settled)
{
	struct finding *finding = lookup->finding;
	Dwarf_Die function = holder->local->function;

	finding->origin = VARIABLE_ON_STACK;
	buffer_printf(&finding->name, "%.*s", NAME_PART_LIMIT, holder->local->name);
	die_index_add_name(&holder->frame.info->index, &function, &finding->function, NULL);
	finding_set_lock(finding, lookup->sought, &holder->lock, holder->fit);
	finding_set_file(finding, &holder->frame.file);
	add_return_addresses(finding, frames, settled ? holder->frame.index : 0);
	if (!settled) {
		finding->thread_sp = frames->states.frames[0].sp;
		finding->thread_ip = frames->states.frames[0].ip;
	}
}

/* Returns whether the finding will end with the thread, whose stack another may then get. */
static bool set_thread(const struct lookup *lookup, const struct stack_question *question,
		       pid_t tid)
{
	struct clue mark;

	lookup->finding->thread = tid;
	if (question->is_main_stack)
		return true;
	if (!threads_find_mark(question->waiter->memory, &question->region, tid, &mark))
		return false;
	finding_add_clue(lookup->finding, mark);
	return true;
}

static bool name_in_frames(const struct lookup *lookup, const struct stack_question *question,
			   const struct frames *frames, pid_t tid)
{
	const struct frame_state *first = frames->states.frames,
				 *last = first + frames->states.count - 1;
	struct holder holder;

	/* The kernel may have merged the stack with other memory. */
	if (!question->is_main_stack && question->address > last->sp + ABOVE_FRAMES)
		return false;

	bool is_marked = set_thread(lookup, question, tid);
	/* The thread may have moved while it was unwound. */
	lookup->finding->is_provisional =
		!threads_is_at(question->waiter, tid, first->sp, first->ip);
	if (lookup->finding->is_provisional || !find_holder(lookup->sought, frames, &holder))
		return false;
	name_holder(lookup, frames, &holder, is_marked && is_settled(frames, &holder));
	return true;
}

/* Unwinds from SLOT as if it held the return address of a call. Returns whether that frame can hold
 * the word. */
static bool unwind_from_slot(const struct lookup *lookup, struct frames *frames, remote_ptr slot,
			     remote_ptr ip)
{
	struct unwind_registers registers = *frames->waiter->registers;

	/* A saved link register does not say where its frame ends. */
	if (registers.link || !address_space_find(frames->space, ip - 1) ||
	    !arch_of(frames->states.abi)->follows_call(frames->waiter->memory, ip))
		return false;
	threads_set_position(&registers, slot + lookup->sought->word_size, ip, true);
	unwinder_capture_states(lookup->unwinder, frames->space, lookup->finding->thread,
				&registers, frames->waiter->memory, &frames->states);
	return frames->states.frames[0].cfa > lookup->sought->word && has_fixed_callers(frames, 0);
}

/*
 * A running thread shows no registers, but the last call of the frame that holds the word has left
 * a return address below it. Earlier calls have left others, so all that fit must agree.
 */
static bool unwind_running(const struct lookup *lookup, const struct region *region,
			   struct frames *frames)
{
	size_t word_size = lookup->sought->word_size, candidates = 0;
	remote_ptr top = lookup->sought->word & -word_size;
	remote_ptr bottom = top - min_u64(top - region->start, SCAN_SIZE);
	struct frame_state found = {0};
	uint64_t ip;

	for (remote_ptr slot = top - word_size; slot >= bottom && candidates < SCAN_CANDIDATE_LIMIT;
	     slot -= word_size) {
		if (!memory_read_number(frames->waiter->memory, slot, word_size, &ip) ||
		    ip < SCAN_SIZE || (ip >= region->start && ip < region->end))
			continue;
		candidates++;
		if (!unwind_from_slot(lookup, frames, slot, ip))
			continue;

		const struct frame_state *state = frames->states.frames;
		if (!found.ip)
			found = *state;
		if (state->function != found.function || state->cfa != found.cfa)
			return false;
	}
	return found.ip && unwind_from_slot(lookup, frames, found.sp - word_size, found.ip);
}

static bool name_while_running(const struct lookup *lookup, const struct stack_question *question,
			       struct frames *frames, pid_t tid)
{
	struct holder holder;
	bool is_found = tid && set_thread(lookup, question, tid) && !lookup->is_hurried &&
			unwind_running(lookup, &question->region, frames) &&
			find_holder(lookup->sought, frames, &holder) && is_settled(frames, &holder);

	lookup->finding->is_provisional = !is_found;
	if (is_found)
		name_holder(lookup, frames, &holder, true);
	return is_found;
}

bool name_on_stack(const struct lookup *lookup, struct stack_hints *hints,
		   const struct region *region, const char *region_name)
{
	struct frames frames = {lookup->waiter->space, lookup->waiter->waiter, .states = {0}};
	struct stack_question question = {
		.waiter = frames.waiter,
		.space = frames.space,
		.address = lookup->sought->word,
		.region = *region,
		.is_main_stack = strcmp(region_name, "[stack]") == 0,
		.deadline = lookup->is_hurried ? 0 : clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS,
	};
	struct thread_registers owner;

	if (region->inode || !frames.waiter->registers || strcmp(region_name, "[heap]") == 0)
		return false;

	enum stack_answer answer = threads_find_owner(hints, &question, &owner);
	bool is_named = false;

	if (answer == STACK_OF_RUNNING) {
		is_named = name_while_running(lookup, &question, &frames, owner.tid);
	} else if (answer == STACK_OF_RESTING) {
		unwinder_capture_states(lookup->unwinder, frames.space, owner.tid, &owner.registers,
					frames.waiter->memory, &frames.states);
		is_named = name_in_frames(lookup, &question, &frames, owner.tid);
	}
	free(frames.states.frames);
	return is_named;
}
