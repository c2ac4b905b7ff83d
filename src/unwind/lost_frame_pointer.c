#include "unwind/lost_frame_pointer.h"

#include "base/memory.h"
#include "unwind/site.h"
#include "unwind/x86.h"

#define SEARCHED_SIZE 65536
#define DIRECT_CALL 0xe8

static bool returns_from(struct source *memory, remote_ptr address, remote_ptr function)
{
	struct __attribute__((packed)) {
		uint8_t opcode;
		int32_t distance;
	} call;
	int64_t distance = (int64_t)(function - address);

	return distance == (int32_t)distance &&
	       memory->read(memory, address - sizeof call, &call, sizeof call) == sizeof call &&
	       call.opcode == DIRECT_CALL && call.distance == distance;
}

/* Where the stack has the only return address of a call of FUNCTION, or 0. */
static remote_ptr find_return_slot(struct source *memory, remote_ptr sp, unsigned word_size,
				   remote_ptr function)
{
	AUTO_FREE uint8_t *stack = xcalloc(1, SEARCHED_SIZE);
	size_t length = memory->read(memory, sp, stack, SEARCHED_SIZE);
	remote_ptr found = 0;

	for (size_t at = 0; at + word_size <= length; at += word_size) {
		uint64_t word = 0;

		memcpy(&word, stack + at, word_size);
		if (!returns_from(memory, word, function))
			continue;
		if (found)
			return 0;
		found = sp + at;
	}
	return found;
}

static bool skip(const uint8_t **code, const char *instruction)
{
	size_t length = strlen(instruction);
	bool is_there = memcmp(*code, instruction, length) == 0;

	*code += is_there ? length : 0;
	return is_there;
}

/* The same for an indirect call, if the function has the plain prologue of x86-64. */
static remote_ptr predict_return_slot(struct source *memory, remote_ptr sp, remote_ptr function)
{
	uint8_t prologue[32] = {0};
	const uint8_t *code = prologue;
	uint32_t locals;
	uint64_t address;

	memory->read(memory, function, prologue, sizeof prologue - sizeof address);
	skip(&code, "\xf3\x0f\x1e\xfa");      /* endbr64 */
	if (!skip(&code, "\x55\x48\x89\xe5")) /* push %rbp; mov %rsp,%rbp */
		return 0;
	if (skip(&code, "\x48\x83\xec")) /* sub $BYTE,%rsp */
		locals = *code;
	else if (skip(&code, "\x48\x81\xec"))
		memcpy(&locals, code, sizeof locals);
	else
		return 0;

	remote_ptr slot = sp + locals + sizeof address;
	return memory->read(memory, slot, &address, sizeof address) == sizeof address &&
			       x86_follows_call(memory, address)
		       ? slot
		       : 0;
}

void recover_frame_pointer(struct unwinder *unwinder, pid_t tid, struct source *memory,
			   struct unwind_registers *registers)
{
	uint64_t bit = UINT64_C(1) << registers->fp;
	struct frame_states states = {0};

	if (!(registers->unknown & bit))
		return;
	unwinder_capture_states(unwinder, unwinder_visit(unwinder, tid, memory), tid, registers,
				memory, &states);

	AUTO_FREE struct frame_state *frames = states.frames;
	const struct frame_state *last = states.count ? &frames[states.count - 1] : NULL;
	/* A function further in that had changed the register would have saved it. */
	if (!last || last->known & bit || !last->frame || !last->frame->symbol)
		return;

	remote_ptr function =
		site_frame_address(last->ip, last->frame) - last->frame->symbol_offset;
	remote_ptr slot = find_return_slot(memory, last->sp, states.word_size, function);
	if (!slot)
		slot = predict_return_slot(memory, last->sp, function);
	if (slot) {
		registers->value[registers->fp] = slot - states.word_size;
		registers->unknown &= ~bit;
	}
}
