#include "runtimes/v8.h"

#include "base/clock.h"
#include "base/hash.h"
#include "base/memory.h"

#define WORD sizeof(uint64_t)
#define OLDEST_MAJOR 11
#define STRING_DEPTH_LIMIT 8
/* Beyond this, a scope's names are in a table that takes one slot. */
#define INLINED_LOCAL_LIMIT 75
#define POSITION_TABLE_LIMIT 65536
/* Functions, classes and the built-in constructors have a run of types. */
#define FUNCTION_TYPE_COUNT 20

enum constant {
	MAJOR_VERSION,
	TAGGED_SIZE,
	MAP_TYPE,
	FIRST_NON_STRING,
	TYPE_FUNCTION,
	TYPE_SHARED,
	TYPE_SCRIPT,
	TYPE_SCOPE,
	TYPE_BYTECODE,
	TYPE_ARRAY,
	FP_CONTEXT,
	FP_FUNCTION,
	FP_BYTECODE,
	FP_BYTECODE_OFFSET,
	FUNCTION_SHARED,
	SHARED_NAME,
	SHARED_SCRIPT,
	SCRIPT_NAME,
	SCRIPT_LINE_ENDS,
	SCOPE_LOCAL_COUNT,
	SCOPE_FIRST_LOCAL,
	BYTECODE_DATA,
	STRING_LENGTH,
	STRING_DATA,
	CONSTANT_COUNT,
};

static const char *const symbols[CONSTANT_COUNT] = {
	[MAJOR_VERSION] = "_ZN2v88internal7Version6major_E",
	[TAGGED_SIZE] = "v8dbg_TaggedSize",
	[MAP_TYPE] = "v8dbg_class_Map__instance_type__*",
	[FIRST_NON_STRING] = "v8dbg_FirstNonstringType",
	[TYPE_FUNCTION] = "v8dbg_type_JSFunction__*",
	[TYPE_SHARED] = "v8dbg_type_SharedFunctionInfo__*",
	[TYPE_SCRIPT] = "v8dbg_type_Script__*",
	[TYPE_SCOPE] = "v8dbg_type_ScopeInfo__*",
	[TYPE_BYTECODE] = "v8dbg_type_BytecodeArray__*",
	[TYPE_ARRAY] = "v8dbg_type_FixedArray__*",
	[FP_CONTEXT] = "v8dbg_off_fp_context",
	[FP_FUNCTION] = "v8dbg_off_fp_function",
	[FP_BYTECODE] = "v8dbg_off_fp_bytecode_array",
	[FP_BYTECODE_OFFSET] = "v8dbg_off_fp_bytecode_offset",
	[FUNCTION_SHARED] = "v8dbg_class_JSFunction__shared__*",
	[SHARED_NAME] = "v8dbg_class_SharedFunctionInfo__name_or_scope_info__*",
	[SHARED_SCRIPT] = "v8dbg_class_SharedFunctionInfo__script_*",
	[SCRIPT_NAME] = "v8dbg_class_Script__name__*",
	[SCRIPT_LINE_ENDS] = "v8dbg_class_Script__line_ends__*",
	[SCOPE_LOCAL_COUNT] = "v8dbg_scopeinfo_idx_ncontextlocals",
	[SCOPE_FIRST_LOCAL] = "v8dbg_scopeinfo_idx_first_vars",
	[BYTECODE_DATA] = "v8dbg_class_BytecodeArray__data__*",
	[STRING_LENGTH] = "v8dbg_class_String__length__*",
	[STRING_DATA] = "v8dbg_class_SeqOneByteString__chars__*",
};

/* The low bits of a string's type. */
enum {
	STRING_FORM = 7,
	FORM_SEQUENTIAL = 0,
	FORM_PAIR = 1,
	FORM_EXTERNAL = 2,
	FORM_SLICE = 3,
	FORM_THIN = 5,
	STRING_IS_NARROW = 8,
	STRING_IS_UNCACHED = 16,
};

/*
 * A frame takes a dozen reads. But while its return address and what it points to stay the same, it
 * can be another function's only after a full collection, and that takes longer than this.
 */
#define MEMO_LIFETIME_NS (5 * NS_PER_MS)
#define MEMO_COUNT 512

struct memo {
	uint64_t key, expiry_ns;
	struct language_frame frame; /* Without a function if it runs none. */
};

struct v8 {
	int32_t constants[CONSTANT_COUNT];
	struct memo memos[MEMO_COUNT];
};

struct heap {
	const int32_t *at;
	const struct look *look;
};

struct v8 *v8_new(const int32_t constants[V8_CONSTANT_LIMIT])
{
	struct v8 *v8 = xcalloc(1, sizeof *v8);

	memcpy(v8->constants, constants, sizeof v8->constants);
	return v8;
}

struct v8 *v8_open(const struct look *look, const struct library *library)
{
	int32_t constants[V8_CONSTANT_LIMIT] = {0};

	for (size_t i = 0; i < CONSTANT_COUNT; i++) {
		if (!peek(look, library_symbol(library, symbols[i]), &constants[i],
			  sizeof *constants))
			return NULL;
	}
	/* Builds with compressed pointers, such as Electron's, are laid out differently. */
	if (constants[TAGGED_SIZE] != WORD || constants[MAJOR_VERSION] < OLDEST_MAJOR)
		return NULL;
	return v8_new(constants);
}

/* A pointer to an object is its address plus one. A small integer is in the upper half. */
static uint64_t slot_of(const struct heap *heap, uint64_t object, int64_t offset)
{
	return object & 1 ? peek_word(heap->look, object - 1 + (uint64_t)offset) : 0;
}

static int64_t small_integer(uint64_t value)
{
	return (uint32_t)value ? -1 : (int32_t)(value >> 32);
}

/* -1 for what is no object. */
static int32_t type_of(const struct heap *heap, uint64_t object)
{
	uint64_t map = slot_of(heap, object, 0);

	return map & 1 ? (uint16_t)slot_of(heap, map, heap->at[MAP_TYPE]) : -1;
}

static bool is_string(const struct heap *heap, uint64_t object)
{
	return (uint32_t)type_of(heap, object) < (uint32_t)heap->at[FIRST_NON_STRING];
}

static uint64_t length_of(const struct heap *heap, uint64_t string)
{
	return (uint32_t)slot_of(heap, string, heap->at[STRING_LENGTH]);
}

/* NOLINTNEXTLINE(misc-no-recursion): DEPTH bounds it. */
static bool add_part(const struct heap *heap, uint64_t string, uint64_t skip, uint64_t count,
		     unsigned depth, struct buffer *text)
{
	int32_t type = type_of(heap, string), data = heap->at[STRING_DATA];
	unsigned width = type & STRING_IS_NARROW ? 1 : 2;
	uint64_t first = slot_of(heap, string, data),
		 second = slot_of(heap, string, data + (int64_t)WORD);

	if (!is_string(heap, string) || depth == STRING_DEPTH_LIMIT || text->length > NAME_LIMIT)
		return false;
	switch (type & STRING_FORM) {
	case FORM_SEQUENTIAL:
		return peek_characters(heap->look, string - 1 + (uint64_t)data + skip * width,
				       count, width, text);
	case FORM_EXTERNAL:
		return !(type & STRING_IS_UNCACHED) &&
		       peek_characters(heap->look, second + skip * width, count, width, text);
	case FORM_THIN:
		return add_part(heap, first, skip, count, depth + 1, text);
	case FORM_SLICE:
		return add_part(heap, first, skip + (uint64_t)small_integer(second), count,
				depth + 1, text);
	case FORM_PAIR:
		return !skip && add_part(heap, first, 0, length_of(heap, first), depth + 1, text) &&
		       add_part(heap, second, 0, length_of(heap, second), depth + 1, text);
	default:
		return false;
	}
}

/* NULL if it is empty, or no string. */
static const char *kept_string(const struct heap *heap, uint64_t string)
{
	AUTO_BUFFER struct buffer text = {0};

	return add_part(heap, string, 0, length_of(heap, string), 0, &text)
		       ? look_keep(heap->look, &text)
		       : NULL;
}

static uint64_t scope_slot(const struct heap *heap, uint64_t scope, int64_t index)
{
	return slot_of(heap, scope, (1 + index) * (int64_t)WORD);
}

/* After its locals, a function's scope has its name, a number, and the name that was inferred. */
static const char *function_name(const struct heap *heap, uint64_t shared)
{
	uint64_t scope = slot_of(heap, shared, heap->at[SHARED_NAME]);

	if (type_of(heap, scope) != heap->at[TYPE_SCOPE])
		return kept_string(heap, scope);

	int64_t locals = small_integer(scope_slot(heap, scope, heap->at[SCOPE_LOCAL_COUNT]));
	int64_t index =
		heap->at[SCOPE_FIRST_LOCAL] + locals + (locals < INLINED_LOCAL_LIMIT ? locals : 1);

	if (locals < 0 || scope_slot(heap, scope, index + 1) & 1)
		return NULL;

	const char *name = kept_string(heap, scope_slot(heap, scope, index));

	return name || !is_string(heap, scope_slot(heap, scope, index))
		       ? name
		       : kept_string(heap, scope_slot(heap, scope, index + 2));
}

static uint64_t take_number(struct bytes *table)
{
	uint64_t value = 0;

	for (unsigned shift = 0; table->length && shift < 64; shift += 7) {
		uint8_t byte = *table->data++;

		table->length--;
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			break;
	}
	return value;
}

/* The table is pairs of changes: in the bytecode, and in the source. -1 if it has not been made. */
static int64_t source_position(const struct heap *heap, uint64_t bytecode, int64_t offset)
{
	uint64_t array = slot_of(heap, bytecode, heap->at[MAJOR_VERSION] == OLDEST_MAJOR ? 32 : 24);
	uint64_t size = (uint64_t)small_integer(slot_of(heap, array, WORD));
	AUTO_FREE uint8_t *raw = size <= POSITION_TABLE_LIMIT ? xcalloc(1, size + 1) : NULL;
	uint64_t code = 0, source = 0;
	int64_t found = -1;

	if (!raw || !peek(heap->look, array - 1 + 2 * WORD, raw, size))
		return -1;
	/* The first entry is at 0, and has the highest of its flags set. So it tells their number.
	 */
	for (struct bytes table = {raw, *raw == 1 || *raw == 2 ? size : 0}; table.length;) {
		code += take_number(&table) >> *raw;

		uint64_t change = take_number(&table);

		source += change >> 1 ^ -(change & 1);
		if ((int64_t)code > offset)
			break;
		found = (int64_t)(source >> 1 & 0x3fffffff) - 1;
	}
	return found;
}

/* V8 makes the two tables only once it has needed a line itself, as for an Error. */
static uint32_t line_of(const struct heap *heap, remote_ptr fp, uint64_t script)
{
	uint64_t bytecode = peek_word(heap->look, fp + (uint64_t)heap->at[FP_BYTECODE]);
	uint64_t ends = slot_of(heap, script, heap->at[SCRIPT_LINE_ENDS]);
	int64_t offset =
		small_integer(peek_word(heap->look, fp + (uint64_t)heap->at[FP_BYTECODE_OFFSET]));
	int64_t count = small_integer(slot_of(heap, ends, WORD)), low = 0;

	if (type_of(heap, ends) != heap->at[TYPE_ARRAY] || count <= 0 || offset <= 0 ||
	    type_of(heap, bytecode) != heap->at[TYPE_BYTECODE])
		return 0;

	int64_t position = source_position(heap, bytecode, offset + 1 - heap->at[BYTECODE_DATA]);

	for (int64_t high = count; low < high;) {
		int64_t middle = low + (high - low) / 2;

		if (small_integer(slot_of(heap, ends, (2 + middle) * (int64_t)WORD)) < position)
			low = middle + 1;
		else
			high = middle;
	}

	/* The line at which the script begins follows its name. */
	int64_t line =
		low + 1 +
		(int32_t)(slot_of(heap, script, heap->at[SCRIPT_NAME] + (int64_t)WORD) >> 32);

	return position >= 0 && low < count && line > 0 ? (uint32_t)line : 0;
}

static bool read_frame(const struct v8 *v8, const struct look *look, remote_ptr fp,
		       bool may_be_interpreted, struct language_frame *frame)
{
	const int32_t *at = v8->constants;
	const struct heap heap = {at, look};
	uint64_t function = peek_word(look, fp + (uint64_t)at[FP_FUNCTION]);

	/* A stub has a number in place of a context. */
	if (!(peek_word(look, fp + (uint64_t)at[FP_CONTEXT]) & 1) ||
	    (uint32_t)type_of(&heap, function) - (uint32_t)at[TYPE_FUNCTION] >= FUNCTION_TYPE_COUNT)
		return false;

	uint64_t shared = slot_of(&heap, function, at[FUNCTION_SHARED]);
	uint64_t script = slot_of(&heap, shared, at[SHARED_SCRIPT]);

	if (type_of(&heap, shared) != at[TYPE_SHARED] || type_of(&heap, script) != at[TYPE_SCRIPT])
		return false;

	const char *name = function_name(&heap, shared);

	*frame =
		(struct language_frame){name ? name : "<anonymous>",
					kept_string(&heap, slot_of(&heap, script, at[SCRIPT_NAME])),
					may_be_interpreted ? line_of(&heap, fp, script) : 0, 0};
	return true;
}

bool v8_describe_frame(struct v8 *v8, const struct look *look, remote_ptr ip, remote_ptr fp,
		       bool may_be_interpreted, struct language_frame *frame)
{
	static const enum constant slots[] = {FP_CONTEXT, FP_FUNCTION, FP_BYTECODE,
					      FP_BYTECODE_OFFSET};
	uint64_t key = hash_mix(hash_mix(may_be_interpreted, ip), fp),
		 now_ns = clock_ns(CLOCK_MONOTONIC);

	for (size_t i = 0; i < (may_be_interpreted ? ARRAY_LENGTH(slots) : 2); i++)
		key = hash_mix(key, peek_word(look, fp + (uint64_t)v8->constants[slots[i]]));

	struct memo *memo = &v8->memos[key % MEMO_COUNT];

	if (memo->key != key || now_ns > memo->expiry_ns) {
		*memo = (struct memo){.key = key, .expiry_ns = now_ns + MEMO_LIFETIME_NS};
		read_frame(v8, look, fp, may_be_interpreted, &memo->frame);
	}
	*frame = memo->frame;
	return frame->function;
}
