/* Steps through interpreted and compiled frames. */
#include "arch/arch.h"
#include "arch/signing.h"
#include "base/memory.h"
#include "runtimes/java/vm.h"

#define WORD sizeof(uint64_t)
#define CODE_HEAP_LIMIT 8
#define SEGMENT_HOP_LIMIT 4096
#define FREE_SEGMENT 0xff
#define INLINE_LIMIT 128
#define CACHE_LIMIT 65536

/* Words below an interpreted frame's pointer. */
enum {
	SLOT_CALLER_SP = 1,
	SLOT_METHOD = 3,
};

enum code_kind {
	CODE_STUB,
	CODE_INTERPRETER,
	CODE_COMPILED,
};

/* What is known of one address in the code cache. */
struct place {
	enum code_kind kind;
	remote_ptr blob;
	uint32_t compile_id;
	uint64_t frame_size;
	bool has_frame;         /* It lies past the prologue. */
	bool is_deoptimization; /* The frame holds the address that it stands for. */
	size_t count;
	struct language_frame frames[];
};

/* A class is unloaded only in a collection that has begun since it was last on a stack. */
void jvm_begin_walk(struct jvm *jvm, const struct look *look)
{
	struct vm vm = {jvm, look};
	uint32_t collections = int_of(&vm, word_of(&vm, STATIC, JVM_HEAP), JVM_COLLECTIONS);

	if (collections != jvm->collections || jvm->places.count > CACHE_LIMIT) {
		map_release(&jvm->methods, free);
		map_release(&jvm->places, free);
	}
	jvm->collections = collections;
}

/* Each segment's byte in the map says how far to go back towards the start of its block. */
static remote_ptr blob_in(const struct vm *vm, remote_ptr heap, remote_ptr ip)
{
	const uint64_t *offset = vm->jvm->offset;
	remote_ptr low = word_of(vm, heap + offset[JVM_CODE_MEMORY], JVM_SPACE_LOW);
	remote_ptr map = word_of(vm, heap + offset[JVM_CODE_SEGMENT_MAP], JVM_SPACE_LOW);
	unsigned shift = int_of(vm, heap, JVM_CODE_SEGMENT_SHIFT) % 32;
	uint64_t segment = (ip - low) >> shift;

	if (ip < low || ip >= word_of(vm, heap + offset[JVM_CODE_MEMORY], JVM_SPACE_HIGH))
		return 0;
	for (unsigned hops = 0; hops < SEGMENT_HOP_LIMIT; hops++) {
		uint64_t back = peek_number(vm->look, map + segment, 1);

		if (back == FREE_SEGMENT)
			break;
		if (!back)
			return low + (segment << shift) + offset[JVM_BLOCK_SIZE];
		segment -= back;
	}
	return 0;
}

static remote_ptr find_blob(const struct vm *vm, remote_ptr ip)
{
	remote_ptr heaps = word_of(vm, STATIC, JVM_CODE_HEAPS);
	remote_ptr items = word_of(vm, heaps, JVM_ARRAY_ITEMS), blob = 0;
	uint64_t count = min_u64(int_of(vm, heaps, JVM_ARRAY_LENGTH), CODE_HEAP_LIMIT);

	for (uint64_t i = 0; i < count && !blob; i++)
		blob = blob_in(vm, peek_word(vm->look, items + i * WORD), ip);
	return ip - blob < int_of(vm, blob, JVM_BLOB_SIZE) ? blob : 0;
}

/* Since 23, these lie outside the code cache. */
struct debug_tables {
	remote_ptr positions, end_of_positions, scopes, metadata;
};

static struct debug_tables tables_of(const struct vm *vm, remote_ptr blob)
{
	remote_ptr data = word_of(vm, blob, JVM_COMPILED_IMMUTABLE);
	remote_ptr scopes = data + int_of(vm, blob, JVM_COMPILED_SCOPES_OFFSET);
	uint32_t positions = int_of(vm, blob, JVM_COMPILED_POSITIONS);

	if (vm->jvm->has[JVM_COMPILED_IMMUTABLE])
		return (struct debug_tables){data + positions, scopes, scopes,
					     word_of(vm, blob, JVM_BLOB_MUTABLE) +
						     int_of(vm, blob, JVM_BLOB_RELOCATION_SIZE)};
	return (struct debug_tables){blob + positions,
				     blob + int_of(vm, blob, JVM_COMPILED_DEPENDENCIES),
				     word_of(vm, blob, JVM_COMPILED_SCOPES),
				     blob + int_of(vm, blob, JVM_COMPILED_METADATA)};
}

/* A PcDesc begins with an offset in the code and that of its innermost scope. 0 if none has it. */
static uint32_t find_scope(const struct vm *vm, const struct debug_tables *tables, int64_t offset)
{
	const uint64_t size = 16;
	uint64_t low = 0, high = (tables->end_of_positions - tables->positions) / size;

	while (low < high) {
		uint64_t middle = low + (high - low) / 2;
		uint64_t pair = peek_word(vm->look, tables->positions + middle * size);

		if ((int32_t)pair == offset)
			return (uint32_t)(pair >> 32);
		if ((int32_t)pair < offset)
			low = middle + 1;
		else
			high = middle;
	}
	return 0;
}

static void add_method(const struct vm *vm, remote_ptr address, int64_t index,
		       struct buffer *frames)
{
	const struct method *method = method_at(vm, address);

	if (method && !method->is_hidden) {
		struct language_frame frame = method_frame(vm, method, index);

		buffer_add(frames, &frame, sizeof frame);
	}
}

/* The scopes are believed if they end in the method that was compiled. */
static void add_scopes(const struct vm *vm, remote_ptr blob, int64_t offset, struct buffer *frames)
{
	struct debug_tables tables = tables_of(vm, blob);
	remote_ptr compiled = word_of(vm, blob, JVM_COMPILED_METHOD), method = 0;
	uint32_t scope = find_scope(vm, &tables, offset);

	for (unsigned depth = 0; scope && depth < INLINE_LIMIT; depth++) {
		uint8_t raw[16];
		struct bytes bytes = {raw, vm->look->memory->read(vm->look->memory,
								  tables.scopes + scope, raw,
								  sizeof raw)};

		scope = take_number(vm, &bytes);
		method = peek_word(
			vm->look, tables.metadata + (take_number(vm, &bytes) - UINT64_C(1)) * WORD);
		/* It is stored plus one, and -1 is the method's entry. */
		add_method(vm, method, (int64_t)max_u64(take_number(vm, &bytes), 1) - 1, frames);
	}
	if (scope || method != compiled) {
		frames->length = 0;
		add_method(vm, compiled, -1, frames);
	}
}

static struct place *read_place(const struct vm *vm, remote_ptr blob, remote_ptr ip)
{
	AUTO_BUFFER struct buffer frames = {0};
	remote_ptr name = word_of(vm, blob, JVM_BLOB_NAME);
	bool is_newer = vm->jvm->has[JVM_BLOB_CODE_OFFSET];
	remote_ptr code = is_newer ? blob + int_of(vm, blob, JVM_BLOB_CODE_OFFSET)
				   : word_of(vm, blob, JVM_BLOB_CODE);
	uint64_t prologue = field_of(vm, blob, JVM_BLOB_FRAME_COMPLETE,
				     is_newer ? sizeof(uint16_t) : sizeof(uint32_t));
	int32_t frame_words = (int32_t)int_of(vm, blob, JVM_BLOB_FRAME_WORDS);
	struct place head = {.blob = blob,
			     .frame_size = frame_words > 0 ? (uint64_t)frame_words * WORD : 0,
			     .has_frame = ip - code >= prologue};

	if (peek_equals(vm->look, name, "Interpreter")) {
		head.kind = CODE_INTERPRETER;
	} else if (peek_equals(vm->look, name, "nmethod") ||
		   peek_equals(vm->look, name, "native nmethod")) {
		head.kind = CODE_COMPILED;
		head.compile_id = int_of(vm, blob, JVM_COMPILED_ID);
		head.is_deoptimization = peek_equals(vm->look, name, "nmethod") &&
					 ip - blob >= int_of(vm, blob, JVM_COMPILED_STUBS);
		add_scopes(vm, blob, (int64_t)(ip - code), &frames);
		head.count = frames.length / sizeof *head.frames;
	}

	struct place *place = memcpy(xcalloc(1, sizeof head + frames.length), &head, sizeof head);

	if (frames.length)
		memcpy(place->frames, frames.data, frames.length);
	return place;
}

/* Compiled code is also dropped between collections, and other code takes its place. */
static const struct place *place_at(const struct vm *vm, remote_ptr ip)
{
	struct place *place = map_get(&vm->jvm->places, ip);

	if (place && (place->kind != CODE_COMPILED ||
		      int_of(vm, place->blob, JVM_COMPILED_ID) == place->compile_id))
		return place;
	free(map_remove(&vm->jvm->places, ip));

	remote_ptr blob = find_blob(vm, ip);

	if (!blob)
		return NULL;
	map_put(&vm->jvm->places, ip, place = read_place(vm, blob, ip));
	return place;
}

/* A frame ends with the caller's frame pointer and the return address, at LINK. */
static enum java_step leave(const struct vm *vm, struct java_position *position, remote_ptr link,
			    remote_ptr caller_sp)
{
	if (link < position->sp || caller_sp <= position->sp)
		return JAVA_STUCK;
	*position = (struct java_position){without_signature(peek_word(vm->look, link + WORD)),
					   caller_sp, peek_word(vm->look, link), false};
	return position->ip ? JAVA_STEPPED : JAVA_STUCK;
}

static enum java_step leave_interpreted(const struct vm *vm, struct java_position *position,
					struct buffer *frames)
{
	const uint64_t bytecode_at = arch_host()->runtimes.java_bytecode_slot * WORD;
	remote_ptr fp = position->fp;
	remote_ptr address = peek_word(vm->look, fp - SLOT_METHOD * WORD);
	const struct method *method =
		fp >= position->sp + bytecode_at ? method_at(vm, address) : NULL;

	if (!method)
		return JAVA_STUCK;

	uint64_t index = peek_word(vm->look, fp - bytecode_at) - method->bytecode;

	if (method->bytecode_size && index >= method->bytecode_size)
		return JAVA_STUCK;
	/* The place in the bytecode is stored only for a call. */
	add_method(vm, address, position->is_interrupted ? -1 : (int64_t)index, frames);
	return leave(vm, position, fp, peek_word(vm->look, fp - SLOT_CALLER_SP * WORD));
}

static enum java_step leave_generated(const struct vm *vm, const struct place *place,
				      struct java_position *position, struct buffer *frames)
{
	remote_ptr caller_sp = position->sp + place->frame_size;

	if (place->is_deoptimization && !position->is_interrupted) {
		remote_ptr slot = position->sp + int_of(vm, place->blob, JVM_COMPILED_ORIGINAL_IP);
		remote_ptr original = peek_word(vm->look, slot);

		if (find_blob(vm, original) == place->blob && !(place = place_at(vm, original)))
			return JAVA_STUCK;
	}
	buffer_add(frames, place->frames, place->count * sizeof *place->frames);
	if (position->is_interrupted &&
	    (!place->has_frame || place->kind == CODE_STUB || place->is_deoptimization))
		return JAVA_STUCK;
	if (!place->frame_size)
		return leave(vm, position, position->fp, position->fp + 2 * WORD);
	if (!place_at(vm, without_signature(peek_word(vm->look, caller_sp - WORD))))
		return JAVA_STUCK;
	return leave(vm, position, caller_sp - 2 * WORD, caller_sp);
}

enum java_step jvm_step(struct jvm *jvm, const struct look *look, struct java_position *position,
			struct buffer *frames)
{
	struct vm vm = {jvm, look};
	const struct place *place = place_at(&vm, position->ip);
	size_t before = frames->length;

	if (!place)
		return JAVA_ELSEWHERE;

	enum code_kind kind = place->kind;
	enum java_step step = kind == CODE_INTERPRETER
				      ? leave_interpreted(&vm, position, frames)
				      : leave_generated(&vm, place, position, frames);

	return step == JAVA_STEPPED && kind != CODE_STUB && frames->length == before
		       ? JAVA_STEPPED_UNSEEN
		       : step;
}
