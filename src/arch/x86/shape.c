/*
 * The shape of a frame whose code has no table, found by following the code.
 *
 * Compilers keep the stack at one depth for each instruction, so any path to a return, or from the
 * function's start, tells that depth. A path may run on past a call that never returns, and into
 * the next function. That shows, because the stack is then not aligned at its calls and its return.
 */
#include "arch/x86/instruction.h"
#include "arch/x86/x86.h"
#include "base/map.h"

#define WORD 8
#define ALIGNMENT 16
#define PENDING_LIMIT 64
#define PROLOGUE_STEP_LIMIT 4096
#define UNNAMED_START_REACH 512
#define FRAME_SIZE_LIMIT (1 << 24)

static const uint8_t dwarf_numbers[16] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

/* Places on the stack are counted from the sp at the path's start, or else from the fp there. */
struct path {
	remote_ptr ip;
	int64_t sp, fp, highest_sp;
	bool is_from_fp, has_lost_sp, has_set_fp;
	int64_t sp_at_call; /* Or 1, before any. */
	uint64_t saved;
	int32_t saved_at[16];
};

struct search {
	struct source *memory;
	remote_ptr goal; /* 0 for a return. */
	unsigned steps_left;
	struct map visited;
	struct path pending[PENDING_LIMIT];
	size_t pending_count;
};

static void note_saved(struct path *path, int64_t number)
{
	if (number < 0 || path->has_lost_sp || path->saved >> dwarf_numbers[number] & 1)
		return;
	path->saved |= UINT64_C(1) << dwarf_numbers[number];
	path->saved_at[dwarf_numbers[number]] = (int32_t)path->sp;
}

/* What lies below the highest point so far was pushed on the way. */
static void pop(const struct search *search, struct path *path, int64_t number)
{
	if (!search->goal && path->sp >= path->highest_sp)
		note_saved(path, number);
	path->sp += WORD;
}

static void restore_sp(struct path *path, int64_t offset)
{
	if (!path->has_set_fp) {
		path->is_from_fp = true;
		path->highest_sp = offset;
		path->sp_at_call = 1;
	}
	path->sp = path->fp + offset;
	path->has_lost_sp = false;
}

static bool is_aligned_at(const struct path *path, int64_t sp)
{
	return path->has_lost_sp || path->sp_at_call == 1 ||
	       (sp - path->sp_at_call) % ALIGNMENT == 0;
}

/* False if the path ends here. */
static bool apply(struct search *search, struct path *path, struct x86_instruction instruction)
{
	path->ip += instruction.length;
	switch (instruction.effect) {
	case X86_PUSH:
		path->sp -= WORD;
		if (search->goal)
			note_saved(path, instruction.operand);
		break;
	case X86_LEAVE:
		restore_sp(path, 0);
		pop(search, path, X86_RBP);
		break;
	case X86_POP:
		pop(search, path, instruction.operand);
		break;
	case X86_ADD_TO_SP:
		path->sp += instruction.operand;
		break;
	case X86_SP_FROM_FP:
		restore_sp(path, instruction.operand);
		break;
	case X86_FP_FROM_SP:
		path->fp = path->sp;
		path->has_set_fp = true;
		return !path->has_lost_sp;
	case X86_SCRAMBLE_SP:
		path->has_lost_sp = true;
		break;
	case X86_CALL:
		if (!is_aligned_at(path, path->sp))
			return false;
		path->sp_at_call = path->has_lost_sp ? path->sp_at_call : path->sp;
		break;
	case X86_BRANCH:
		if (search->pending_count < PENDING_LIMIT) {
			search->pending[search->pending_count] = *path;
			search->pending[search->pending_count++].ip +=
				(uint64_t)instruction.operand;
		}
		break;
	case X86_JUMP:
		path->ip += (uint64_t)instruction.operand;
		break;
	default:
		return instruction.effect == X86_OTHER;
	}
	path->highest_sp =
		path->sp > path->highest_sp && !path->has_lost_sp ? path->sp : path->highest_sp;
	return path->sp > -FRAME_SIZE_LIMIT && path->sp < FRAME_SIZE_LIMIT;
}

static bool follow(struct search *search, struct path *path)
{
	for (; search->steps_left && !map_get(&search->visited, path->ip); search->steps_left--) {
		struct x86_instruction instruction = x86_instruction_at(search->memory, path->ip);

		if (search->goal ? path->ip == search->goal : instruction.effect == X86_RETURN)
			return search->goal ||
			       (!path->has_lost_sp && path->sp >= path->highest_sp &&
				is_aligned_at(path, path->sp + WORD));
		map_put(&search->visited, path->ip, search);
		if (!apply(search, path, instruction))
			break;
	}
	return false;
}

static bool find_path(struct source *memory, remote_ptr goal, unsigned step_limit,
		      struct path *path)
{
	struct search search;
	bool is_found;

	search.memory = memory;
	search.goal = goal;
	search.steps_left = step_limit;
	search.visited = (struct map){0};
	search.pending_count = 0;
	while (!(is_found = follow(&search, path)) && search.pending_count)
		*path = search.pending[--search.pending_count];
	map_release(&search.visited, NULL);
	return is_found;
}

/* RETURN_SLOT and BASE are places on the path's stack. */
static void give_shape(const struct path *path, bool is_by_fp, int64_t base, int64_t return_slot,
		       struct frame_shape *shape)
{
	const struct arch_abi *abi = arch_abi(ABI_X86_64);

	*shape = (struct frame_shape){.cfa_register = is_by_fp ? abi->fp : abi->sp,
				      .cfa_offset = (int32_t)(return_slot + WORD - base),
				      .saved = (path->saved & abi->preserved) | UINT64_C(1)
											<< abi->ip};
	for (unsigned i = 0; i < ARRAY_LENGTH(path->saved_at); i++)
		shape->saved_at[i] = (int32_t)(path->saved_at[i] - return_slot - WORD);
	shape->saved_at[abi->ip] = -WORD;
}

bool x86_shape_from_epilogue(struct source *memory, remote_ptr ip, bool follows_call,
			     unsigned step_limit, struct frame_shape *shape)
{
	struct path path = {.ip = ip, .sp_at_call = !follows_call};

	if (!find_path(memory, 0, step_limit, &path))
		return false;
	give_shape(&path, path.is_from_fp, 0, path.sp, shape);
	return true;
}

static bool shape_from_start(struct source *memory, remote_ptr start, remote_ptr ip,
			     unsigned step_limit, struct frame_shape *shape)
{
	struct path path = {.ip = start, .sp_at_call = WORD};

	if (!find_path(memory, ip, step_limit, &path) || path.is_from_fp || path.sp > 0 ||
	    (path.has_lost_sp && !path.has_set_fp))
		return false;
	give_shape(&path, path.has_lost_sp, path.has_lost_sp ? path.fp : path.sp, 0, shape);
	return true;
}

/* The ABI has the outermost frame clear the frame pointer: "xor %ebp,%ebp". */
static bool is_outermost(struct source *memory, remote_ptr ip)
{
	char code[8] = {0};

	memory->read(memory, ip - sizeof code, code, sizeof code);
	return memmem(code, sizeof code, "\x31\xed", 2);
}

/* A start in the middle of the prologue gives too small a frame, so the largest counts. */
bool x86_shape_from_prologue(struct source *memory, remote_ptr start, remote_ptr ip,
			     struct frame_shape *shape)
{
	struct frame_shape candidate;

	*shape = (struct frame_shape){.is_outermost = is_outermost(memory, ip)};
	if (shape->is_outermost)
		return true;
	if (start)
		return shape_from_start(memory, start, ip, PROLOGUE_STEP_LIMIT, shape);
	for (start = ip - 1; ip - start < UNNAMED_START_REACH; start--) {
		enum x86_effect effect = x86_instruction_at(memory, start).effect;

		if ((effect == X86_PUSH || effect == X86_ADD_TO_SP) &&
		    shape_from_start(memory, start, ip, UNNAMED_START_REACH, &candidate) &&
		    candidate.cfa_offset >= shape->cfa_offset)
			*shape = candidate;
	}
	return shape->cfa_offset;
}
