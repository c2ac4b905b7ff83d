/*
 * The shape of a frame whose code has no table, found by following the code.
 *
 * Compilers keep the stack at one depth for each instruction, so any path to a return tells that
 * depth. A path that runs past a call which never returns meets the next function's prologue
 * before it has loaded a return address, and is dropped.
 */
#include "arch/aarch64/aarch64.h"
#include "base/map.h"

#define WORD INT64_C(8)
#define PENDING_LIMIT 32
#define PROLOGUE_INSTRUCTION_LIMIT 1024
#define SIGN_LINK 0xd503233fU /* paciasp */
#define EXIT_NUMBER 93
#define BIT(number) (UINT64_C(1) << (number))

/* What one instruction does to the stack. */
struct effect {
	enum {
		NONE,
		STORES,
		LOADS,
		SETS_FP,
		SETS_SP_FROM_FP,
		LOSES_SP
	} kind;
	int64_t growth; /* Added to the sp. */
	int64_t offset; /* From the sp as it was, or for SETS_SP_FROM_FP from the fp. */
	unsigned count, registers[2];
};

/* Places on the stack are counted from the sp at the path's start, or else from the fp there. */
struct path {
	remote_ptr ip;
	int64_t sp, fp;
	bool is_from_fp, has_set_fp, has_lost_sp, has_called;
	uint64_t saved;
	int32_t saved_at[LR + 1];
};

static struct effect access_of(uint32_t instruction, unsigned count, int64_t offset, bool moves_sp,
			       bool moves_first)
{
	bool is_vector = instruction >> 26 & 1;

	return (struct effect){instruction >> 22 & 1 ? LOADS : STORES,
			       moves_sp ? offset : 0,
			       moves_sp && !moves_first ? 0 : offset,
			       is_vector ? 0 : count,
			       {instruction & 31, instruction >> 10 & 31}};
}

static struct effect effect_of(uint32_t instruction)
{
	unsigned target = instruction & 31, base = instruction >> 5 & 31;

	/* add or sub of a constant. */
	if ((instruction & 0xbf800000) == 0x91000000) {
		int64_t amount = (int64_t)(instruction >> 10 & 0xfff)
				 << (instruction >> 22 & 1 ? 12 : 0);

		amount = instruction >> 30 & 1 ? -amount : amount;
		if (target == SP && base == SP)
			return (struct effect){.growth = amount};
		if (target == SP)
			return (struct effect){.kind = base == FP ? SETS_SP_FROM_FP : LOSES_SP,
					       .offset = amount};
		return (struct effect){.kind = target == FP && base == SP ? SETS_FP : NONE,
				       .offset = amount};
	}
	/* add or sub of a register, or an and that aligns. */
	if (target == SP &&
	    ((instruction & 0xbfe00000) == 0x8b200000 || (instruction & 0xff800000) == 0x92000000))
		return (struct effect){.kind = LOSES_SP};
	if (base != SP)
		return (struct effect){0};
	/* A pair of x or of d registers. */
	if ((instruction & 0xfe000000) == 0xa8000000 || (instruction & 0xfe000000) == 0x6c000000)
		return access_of(instruction, 2, signed_field(instruction, 15, 7) * WORD,
				 instruction >> 23 & 1, instruction >> 24 & 1);
	if ((instruction & 0xfb800000) == 0xf9000000)
		return access_of(instruction, 1, (instruction >> 10 & 0xfff) * WORD, false, false);
	if ((instruction & 0xfba00000) == 0xf8000000)
		return access_of(instruction, 1, signed_field(instruction, 12, 9),
				 instruction >> 10 & 1, instruction >> 11 & 1);
	return (struct effect){0};
}

static bool moves_link(const struct effect *effect)
{
	return (effect->count > 0 && effect->registers[0] == LR) ||
	       (effect->count > 1 && effect->registers[1] == LR);
}

static void note_places(struct path *path, const struct effect *effect, bool keeps_first)
{
	for (unsigned i = 0; i < effect->count && !path->has_lost_sp; i++) {
		unsigned number = effect->registers[i];

		if (number < X19 || number > LR || (keeps_first && path->saved & BIT(number)))
			continue;
		path->saved |= BIT(number);
		path->saved_at[number] = (int32_t)(path->sp + effect->offset + i * WORD);
	}
}

/* CFA is a place of the path's. The return address is in the link register unless it is saved. */
static bool describe(const struct path *path, uint8_t base, int64_t base_place, int64_t cfa,
		     struct frame_shape *shape)
{
	*shape = (struct frame_shape){.cfa_register = base,
				      .cfa_offset = (int32_t)(cfa - base_place),
				      .saved = path->saved};
	for (unsigned number = X19; number <= LR; number++)
		shape->saved_at[number] = (int32_t)(path->saved_at[number] - cfa);
	if (path->saved & BIT(LR)) {
		shape->saved |= BIT(PC);
		shape->saved_at[PC] = shape->saved_at[LR];
	}
	return cfa >= base_place && cfa % (2 * WORD) == 0;
}

/* Epilogues */

struct search {
	struct source *memory;
	unsigned steps_left;
	struct map visited;
	struct path pending[PENDING_LIMIT];
	size_t pending_count;
};

/* How far b.cond, cbz, cbnz, tbz or tbnz may go, in instructions. 0 for others. */
static int64_t conditional_distance(uint32_t instruction)
{
	if (instruction >> 24 == 0x54 || (instruction & 0x7e000000) == 0x34000000)
		return signed_field(instruction, 5, 19);
	return (instruction & 0x7e000000) == 0x36000000 ? signed_field(instruction, 5, 14) : 0;
}

static bool knows_return(const struct path *path)
{
	return !path->has_lost_sp && (path->saved & BIT(LR) || !path->has_called);
}

static void move_in_epilogue(struct path *path, const struct effect *effect)
{
	if (effect->kind == LOADS)
		note_places(path, effect, false);
	path->sp += effect->growth;
	path->has_lost_sp |= effect->kind == LOSES_SP;
	if (effect->kind == SETS_SP_FROM_FP) {
		path->is_from_fp = true;
		path->has_lost_sp = false;
		path->saved = 0;
		path->sp = effect->offset;
	}
}

/* True if PATH leaves its function. */
static bool follow(struct search *search, struct path *path)
{
	for (; search->steps_left && !map_get(&search->visited, path->ip); search->steps_left--) {
		uint32_t instruction = aarch64_instruction_at(search->memory, path->ip);
		struct effect effect = effect_of(instruction);
		int64_t distance = conditional_distance(instruction);

		map_put(&search->visited, path->ip, search);
		if (!instruction || instruction >> 21 == 0x6a1) /* brk */
			return false;
		/* A return, or the start of a function that this one has jumped to. */
		if ((instruction & 0xfffff000) == 0xd65f0000 || instruction == SIGN_LINK ||
		    (effect.growth < 0 && moves_link(&effect)))
			return knows_return(path);
		/* br may also go to a case of a switch. */
		if (effect.growth < 0 || (instruction & 0xfefff000) == 0xd61f0000)
			return knows_return(path) && path->saved & BIT(LR) && path->sp > 0;
		if (effect.kind == STORES && moves_link(&effect) && !path->has_called)
			return false;
		if (is_call(instruction)) {
			path->has_called = true;
			path->saved = 0;
		}
		move_in_epilogue(path, &effect);
		if (distance && search->pending_count < PENDING_LIMIT) {
			search->pending[search->pending_count] = *path;
			search->pending[search->pending_count++].ip +=
				(uint64_t)distance * INSTRUCTION_SIZE;
		}
		distance = instruction >> 26 == 5 ? signed_field(instruction, 0, 26) : 1;
		path->ip += (uint64_t)distance * INSTRUCTION_SIZE;
	}
	return false;
}

bool aarch64_shape_from_epilogue(struct source *memory, remote_ptr ip, bool follows_call,
				 unsigned step_limit, struct frame_shape *shape)
{
	struct search search = {.memory = memory, .steps_left = step_limit, .pending_count = 1};
	bool found = false;

	/* What starts a thread ends it too. */
	if (follows_call && loads_number(aarch64_instruction_at(memory, ip), EXIT_NUMBER) &&
	    aarch64_instruction_at(memory, ip + INSTRUCTION_SIZE) == SUPERVISOR_CALL) {
		*shape = (struct frame_shape){.is_outermost = true};
		return true;
	}
	search.pending[0] = (struct path){.ip = ip, .has_called = follows_call};
	while (!found && search.pending_count) {
		struct path path = search.pending[--search.pending_count];

		found = follow(&search, &path) &&
			describe(&path, path.is_from_fp ? FP : SP, 0, path.sp, shape);
	}
	map_release(&search.visited, NULL);
	return found;
}

/* Prologues */

/* Reads straight on, up to END or the first call. Early returns undo nothing for the rest. */
static struct path read_prologue(struct source *memory, remote_ptr start, remote_ptr end)
{
	struct path path = {0};

	end = min_u64(end, start + PROLOGUE_INSTRUCTION_LIMIT * INSTRUCTION_SIZE);
	for (path.ip = start; path.ip < end && !path.has_called; path.ip += INSTRUCTION_SIZE) {
		uint32_t instruction = aarch64_instruction_at(memory, path.ip);
		struct effect effect = effect_of(instruction);

		if (effect.kind == STORES)
			note_places(&path, &effect, true);
		if (effect.kind == SETS_FP && !path.has_set_fp) {
			path.has_set_fp = true;
			path.fp = path.sp + effect.offset;
		}
		path.sp += effect.growth < 0 ? effect.growth : 0;
		path.has_lost_sp |= effect.kind == LOSES_SP;
		path.has_called = is_call(instruction);
	}
	return path;
}

/* Where the stack grew before the nearest store of the link register. */
static remote_ptr guess_start(struct source *memory, remote_ptr ip)
{
	bool has_link = false;

	for (unsigned back = 1; back < PROLOGUE_INSTRUCTION_LIMIT; back++) {
		remote_ptr at = ip - back * INSTRUCTION_SIZE;
		struct effect effect = effect_of(aarch64_instruction_at(memory, at));

		has_link |= effect.kind == STORES && moves_link(&effect);
		if (has_link && effect.growth < 0)
			return at;
	}
	return 0;
}

bool aarch64_shape_from_prologue(struct source *memory, remote_ptr start, remote_ptr ip,
				 struct frame_shape *shape)
{
	if (!start && !(start = guess_start(memory, ip)))
		return false;

	struct path path = read_prologue(memory, start, ip);

	if (path.has_called && !(path.saved & BIT(LR)))
		return false;
	if (path.has_set_fp)
		return describe(&path, FP, path.fp, 0, shape);
	return !path.has_lost_sp && describe(&path, SP, path.sp, 0, shape);
}

bool aarch64_frame_size(struct source *memory, remote_ptr start, uint64_t *size)
{
	struct path path = read_prologue(memory, start, UINT64_MAX);

	*size = (uint64_t)(path.fp - path.sp);
	return path.has_set_fp && !path.has_lost_sp;
}
