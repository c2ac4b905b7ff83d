#include "unwind/unwinder.h"

#include "arch/registers.h"
#include "base/memory.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/maps/processes.h"
#include "unwind/collapse.h"
#include "unwind/languages.h"

#define STACK_TOP_SLOTS 256
#define FRAME_STATE_LIMIT 256
#define DEEPEST_WALK 131072

struct unwinder {
	struct unwind_options options;
	struct process_table processes;
	struct site_cache *sites;

	struct stack stack;
	struct frame_list list;
	struct languages languages;

	/* By tid, where its last walk ended: only a hint, so threads may share a slot. */
	remote_ptr stack_tops[STACK_TOP_SLOTS];
	struct stack_window window;
};

enum walk_kind {
	WALK_BY_ANY_MEANS,
	WALK_BY_RULES,
	WALK_OF_COPY,
	WALK_OF_COPY_AND_HEAP,
};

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
	free(unwinder->list.frames);
	languages_release(&unwinder->languages);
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

static bool may_collapse(const struct unwinder *unwinder)
{
	enum collapsing when = unwinder->options.collapsing;

	return when == COLLAPSE_ALWAYS ||
	       (when == COLLAPSE_INTERPRETED && languages_met_any(&unwinder->languages));
}

static enum walk_result leave_frame(struct unwinder *unwinder, struct walk *walk,
				    bool by_rules_only)
{
	const struct site *site = site_cache_find(unwinder->sites, walk->space, &walk->cursor,
						  walk->ip, walk->arrival);

	if (by_rules_only && (!site || site->way_out > WAY_READ_RULE))
		return WALK_STUCK;
	if (!by_rules_only)
		walk_recover_registers(walk, site);
	if (site && (site->runtime || site->is_generated))
		return languages_leave_frame(&unwinder->languages, walk, site, &unwinder->list);
	return walk_leave_frame(walk, site, &unwinder->list);
}

static enum stack_end walk_stack(struct unwinder *unwinder, struct walk *walk, bool by_rules_only)
{
	for (uint32_t depth = 0; depth < unwinder->options.frame_limit ||
				 (depth < DEEPEST_WALK && may_collapse(unwinder));
	     depth++) {
		enum walk_result result = leave_frame(unwinder, walk, by_rules_only);

		if (result == WALK_ENDED)
			return STACK_COMPLETE;
		if (result == WALK_STUCK &&
		    (by_rules_only || !languages_get_past(&unwinder->languages, walk)))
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
	walk->arrival = registers->in_syscall   ? ARRIVAL_SYSCALL
			: registers->has_called ? ARRIVAL_RETURN
						: ARRIVAL_INTERRUPTED;
	walk->signal_frames = 0;
	walk->copied = NULL;
	walk->sp_is_too_low = walk->has_no_frame = false;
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
	walk.copied = kind >= WALK_OF_COPY ? registers : NULL;
	unwinder->list.count = 0;
	languages_begin(&unwinder->languages, &walk, tid, kind != WALK_OF_COPY);

	enum stack_end end = walk_stack(unwinder, &walk, kind == WALK_BY_RULES);

	if (kind != WALK_BY_RULES || end != STACK_BROKEN) {
		languages_end(&unwinder->languages, &walk, end, &unwinder->list);
		if (may_collapse(unwinder))
			collapse_frames(&unwinder->list, unwinder->options.frame_limit,
					unwinder_frames(unwinder));
	}
	unwinder->stack = (struct stack){unwinder->list.frames, unwinder->list.count, end};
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
					  struct source *memory, bool has_heap)
{
	address_space_visit(space, tid, memory);
	return capture(unwinder, space, tid, registers, memory,
		       has_heap ? WALK_OF_COPY_AND_HEAP : WALK_OF_COPY);
}

const struct stack *unwinder_capture_task(struct unwinder *unwinder, const struct look *look,
					  const struct found_task *task)
{
	const struct arch *arch = arch_host();
	struct unwind_registers registers;

	if (!task->ip) {
		unwinder->list.count = 0;
		languages_add_python(look, task->frames, &unwinder->list);
		unwinder->stack =
			(struct stack){unwinder->list.frames, unwinder->list.count, STACK_COMPLETE};
		return task->frames.length ? &unwinder->stack : NULL;
	}
	arch_unwind_registers_of_sleeper(arch->native, task->ip, task->sp, NULL, &registers);
	registers.has_called = true;
	capture(unwinder, look->space, look->tid, &registers, look->memory, WALK_BY_ANY_MEANS);
	return peek_word(look, task->sp_address) == task->sp ? &unwinder->stack : NULL;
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
	state->function = site ? walk_function_start(walk, site) : 0;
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

		walk_recover_registers(&walk, site);

		struct frame_state *state = add_state(states, &walk, site);
		states->is_complete = site && site->way_out == WAY_NONE_NEEDED;
		if (states->is_complete || !walk_step(&walk, site)) {
			states->is_complete |= walk_is_at_first_frame(&walk, site);
			break;
		}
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
