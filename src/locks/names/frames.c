#include "locks/names/frames.h"

#include "locks/names/library.h"
#include "unwind/expression.h"

/* Frame bases and entry values that one variable may take: they can refer to each other. */
#define REFERRAL_LIMIT 16

struct evaluation {
	struct expression_inputs inputs;
	const struct described_frame *frame;
	Dwarf_Attribute attribute;
	unsigned *referrals_left;
};

static bool evaluate(const struct described_frame *frame, struct location location,
		     unsigned *referrals_left, uint64_t *value);

bool memory_read_number(struct source *memory, remote_ptr address, size_t size, uint64_t *value)
{
	*value = 0;
	return size <= sizeof *value && memory->read(memory, address, value, size) == size;
}

bool place_read_number(const struct place *place, struct source *memory, uint64_t offset,
		       size_t size, uint64_t *value)
{
	if (place->address)
		return memory_read_number(memory, place->address + offset, size, value);
	if (size > sizeof *value || offset >= PLACE_SIZE || offset + size > PLACE_SIZE ||
	    (~place->known >> offset & ((1U << size) - 1)))
		return false;
	*value = 0;
	memcpy(value, place->bytes + offset, size);
	return true;
}

bool frames_describe(const struct frames *frames, size_t index, struct described_frame *frame)
{
	const struct frame_state *state = &frames->states.frames[index];

	frame->frames = frames;
	frame->index = index;
	return state->frame && !library_owns_file(state->frame->module) &&
	       loaded_file_of_code(frames->space, state->code, &frame->file) &&
	       (frame->info = debug_info_of(frames->space, frames->waiter, &frame->file)) &&
	       (frame->locals = locals_at(frame->info, state->code - frame->file.bias));
}

bool frames_is_called_directly(const struct frames *frames, size_t index)
{
	const struct frame_state *state = &frames->states.frames[index];

	return index + 1 < frames->states.count && state->function &&
	       arch_of(frames->states.abi)
			       ->direct_call_target(frames->waiter->memory, state[1].ip) ==
		       state->function;
}

static const struct evaluation *evaluation_of(const struct expression_inputs *inputs)
{
	return (const struct evaluation *)inputs;
}

static bool get_register(const struct expression_inputs *inputs, uint64_t number, uint64_t *value)
{
	const struct described_frame *frame = evaluation_of(inputs)->frame;

	return frame_states_register(&frame->frames->states, frame->index, number,
				     frame->frames->waiter->memory, value);
}

static bool read_word(const struct expression_inputs *inputs, remote_ptr address, uint64_t *value)
{
	return memory_read_number(evaluation_of(inputs)->frame->frames->waiter->memory, address,
				  inputs->word_size, value);
}

static bool is_register(const Dwarf_Op *operations, size_t count, uint64_t *number)
{
	if (count != 1)
		return false;
	*number = operations->atom == DW_OP_regx ? operations->number
						 : (uint64_t)operations->atom - DW_OP_reg0;
	return operations->atom == DW_OP_regx || *number <= DW_OP_reg31 - DW_OP_reg0;
}

/* What a register held when the function began, which the caller may still know. */
static bool entry_value(const struct evaluation *at, const Dwarf_Op *op, uint64_t *value)
{
	const struct frames *frames = at->frame->frames;
	size_t index = at->frame->index;
	Dwarf_Attribute outer = at->attribute;
	struct described_frame caller;
	struct location inner, passed;
	uint64_t number;

	/* After a tail call, the caller's arguments are another function's. */
	return dwarf_getlocation_attr(&outer, op, &inner.attribute) == 0 &&
	       dwarf_getlocation(&inner.attribute, &inner.operations, &inner.count) == 0 &&
	       is_register(inner.operations, inner.count, &number) &&
	       frames_is_called_directly(frames, index) &&
	       frames_describe(frames, index + 1, &caller) &&
	       locals_passed_value(caller.locals,
				   frames->states.frames[index + 1].ip - caller.file.bias, number,
				   &passed) &&
	       evaluate(&caller, passed, at->referrals_left, value);
}

static bool operand(const struct expression_inputs *inputs, const Dwarf_Op *op, uint64_t *value)
{
	const struct evaluation *at = evaluation_of(inputs);
	const struct described_frame *frame = at->frame;
	Dwarf_Attribute attribute = at->attribute;

	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		*value = frame->frames->states.frames[frame->index].cfa;
		return *value;
	case DW_OP_fbreg:
		if (!evaluate(frame, frame->locals->frame_base, at->referrals_left, value))
			return false;
		*value += op->number;
		return true;
	case DW_OP_addr:
	case DW_OP_addrx:
		if (!die_operand_address(&attribute, op, value))
			return false;
		*value += frame->file.bias;
		return true;
	default:
		return entry_value(at, op, value);
	}
}

/* The result of the expression, or the value of the register that it names. */
static bool evaluate(const struct described_frame *frame, struct location location,
		     unsigned *referrals_left, uint64_t *value)
{
	struct evaluation at = {
		{abi_word_size(frame->frames->states.abi), get_register, read_word, operand},
		frame,
		location.attribute,
		referrals_left,
	};
	uint64_t number;

	if (!*referrals_left)
		return false;
	--*referrals_left;
	if (is_register(location.operations, location.count, &number))
		return get_register(&at.inputs, number, value);
	return expression_run(location.operations, location.count, &at.inputs, value);
}

/* Sets *IS_ADDRESS to whether the result is where the value is, or the value itself. */
static bool evaluate_piece(const struct described_frame *frame, struct location piece,
			   bool *is_address, uint64_t *result)
{
	bool is_computed =
		piece.count && piece.operations[piece.count - 1].atom == DW_OP_stack_value;
	unsigned referrals_left = REFERRAL_LIMIT;
	uint64_t number;

	*is_address = !is_computed && !is_register(piece.operations, piece.count, &number);
	piece.count -= is_computed;
	return evaluate(frame, piece, &referrals_left, result);
}

static void add_piece(const struct described_frame *frame, struct location piece, uint64_t offset,
		      uint64_t size, struct place *place)
{
	bool is_address;
	uint64_t value;

	if (size > sizeof value || offset + size > PLACE_SIZE ||
	    !evaluate_piece(frame, piece, &is_address, &value) ||
	    (is_address && !memory_read_number(frame->frames->waiter->memory, value, size, &value)))
		return;
	memcpy(place->bytes + offset, &value, size);
	place->known |= ((1U << size) - 1) << offset;
}

bool frames_locate(const struct described_frame *frame, const struct local *local,
		   struct place *place)
{
	struct location piece = local->location;
	Dwarf_Op *end = piece.operations + piece.count;
	uint64_t offset = 0, value;
	bool is_address;

	*place = (struct place){0};
	for (Dwarf_Op *op = piece.operations; op < end && offset < PLACE_SIZE; op++) {
		if (op->atom != DW_OP_piece)
			continue;
		piece.count = (size_t)(op - piece.operations);
		add_piece(frame, piece, offset, op->number, place);
		offset += min_u64(op->number, PLACE_SIZE);
		piece.operations = op + 1;
	}
	if (offset || !evaluate_piece(frame, piece, &is_address, &value))
		return place->known;
	if (is_address) {
		place->address = value;
		return value;
	}
	memcpy(place->bytes, &value, sizeof value);
	place->known = (1U << abi_word_size(frame->frames->states.abi)) - 1;
	return true;
}
