/* What the readers of a JVM's memory share. */
#pragma once

#include "runtimes/java.h"

/* The first eight are static, and the last three are the sizes of types. */
enum jvm_field {
	JVM_THREAD_LIST,
	JVM_CLASS_BASE,
	JVM_CLASS_SHIFT,
	JVM_OOP_BASE,
	JVM_OOP_SHIFT,
	JVM_HEAP,
	JVM_ZGC,
	JVM_CODE_HEAPS,
	JVM_COLLECTIONS,
	JVM_ZGC_LOAD_SHIFT,
	JVM_LIST_LENGTH,
	JVM_LIST_ITEMS,
	JVM_THREAD_AWAITED_MONITOR,
	JVM_THREAD_OS_THREAD,
	JVM_THREAD_STACK_BASE,
	JVM_THREAD_STACK_SIZE,
	JVM_THREAD_OWNER_ID,
	JVM_THREAD_LOCK_STACK,
	JVM_THREAD_OBJECT,
	JVM_THREAD_ANCHOR,
	JVM_ANCHOR_SP,
	JVM_ANCHOR_PC,
	JVM_ANCHOR_FP,
	JVM_LOCK_STACK_TOP,
	JVM_LOCK_STACK_ITEMS,
	JVM_OS_THREAD_ID,
	JVM_MONITOR_OWNER,
	JVM_MONITOR_OBJECT,
	JVM_CLASS_NAME,
	JVM_SYMBOL_LENGTH,
	JVM_SYMBOL_TEXT,
	JVM_METHOD_BODY,
	JVM_METHOD_FLAGS,
	JVM_BODY_POOL,
	JVM_BODY_FLAGS,
	JVM_BODY_WORDS,
	JVM_BODY_CODE_SIZE,
	JVM_BODY_NAME,
	JVM_POOL_CLASS,
	JVM_POOL_FILE,
	JVM_ARRAY_LENGTH,
	JVM_ARRAY_ITEMS,
	JVM_CODE_MEMORY,
	JVM_CODE_SEGMENT_MAP,
	JVM_CODE_SEGMENT_SHIFT,
	JVM_SPACE_LOW,
	JVM_SPACE_HIGH,
	JVM_BLOB_NAME,
	JVM_BLOB_SIZE,
	JVM_BLOB_FRAME_WORDS,
	JVM_BLOB_FRAME_COMPLETE,
	JVM_BLOB_CODE,
	JVM_BLOB_CODE_OFFSET,
	JVM_BLOB_MUTABLE,
	JVM_BLOB_RELOCATION_SIZE,
	JVM_COMPILED_METHOD,
	JVM_COMPILED_ID,
	JVM_COMPILED_IMMUTABLE,
	JVM_COMPILED_SCOPES,
	JVM_COMPILED_SCOPES_OFFSET,
	JVM_COMPILED_POSITIONS,
	JVM_COMPILED_DEPENDENCIES,
	JVM_COMPILED_METADATA,
	JVM_COMPILED_STUBS,
	JVM_COMPILED_ORIGINAL_IP,
	JVM_BODY_SIZE,
	JVM_POOL_SIZE,
	JVM_BLOCK_SIZE,
	JVM_FIELD_COUNT,
};

struct jvm {
	bool has[JVM_FIELD_COUNT];
	uint64_t offset[JVM_FIELD_COUNT]; /* For a static field, its address. */
	struct map threads;               /* By their own ids. Only a hint. */
	struct map methods, places;       /* By address, until the next collection. */
	uint32_t collections;
};

/* The JVM, during one look. */
struct vm {
	struct jvm *jvm;
	const struct look *look;
};

/* In place of an object, for a static field. */
#define STATIC ((remote_ptr)-1)

/* These give 0 for a field that this version does not have. */
static inline uint64_t field_of(const struct vm *vm, remote_ptr object, enum jvm_field field,
				size_t size)
{
	if (!object || !vm->jvm->has[field])
		return 0;
	return peek_number(vm->look, (object == STATIC ? 0 : object) + vm->jvm->offset[field],
			   size);
}

static inline uint64_t word_of(const struct vm *vm, remote_ptr object, enum jvm_field field)
{
	return field_of(vm, object, field, sizeof(uint64_t));
}

static inline uint32_t int_of(const struct vm *vm, remote_ptr object, enum jvm_field field)
{
	return (uint32_t)field_of(vm, object, field, sizeof(uint32_t));
}

/* vm.c. Slashes become dots. */
bool add_symbol(const struct vm *vm, remote_ptr symbol, struct buffer *text);

/* methods.c */
struct method {
	const char *function, *file;
	bool is_hidden;
	remote_ptr bytecode;
	uint32_t bytecode_size;
	size_t line_table_size;
	uint8_t line_table[];
};

/* NULL if there is none at ADDRESS. */
const struct method *method_at(const struct vm *vm, remote_ptr address);
/* INDEX is that of a bytecode, or negative if it is not known. */
struct language_frame method_frame(const struct vm *vm, const struct method *method, int64_t index);
/* Takes one of the JVM's compressed numbers from the start of BYTES. */
uint32_t take_number(const struct vm *vm, struct bytes *bytes);
