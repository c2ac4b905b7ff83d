#include "runtimes/java/vm.h"

#include "base/memory.h"

#include <ctype.h>
#include <fnmatch.h>

#define ENTRY_LIMIT 4096
#define NAME_SIZE 48

/* Globs, as fields have moved between versions. Without a field, it is the type's size. */
static const struct {
	const char *type, *field;
} names[JVM_FIELD_COUNT] = {
	[JVM_THREAD_LIST] = {"ThreadsSMRSupport", "_java_thread_list"},
	[JVM_CLASS_BASE] = {"CompressedKlassPointers", "*_base"},
	[JVM_CLASS_SHIFT] = {"CompressedKlassPointers", "*_shift"},
	[JVM_OOP_BASE] = {"CompressedOops", "*_base"},
	[JVM_OOP_SHIFT] = {"CompressedOops", "*_shift"},
	[JVM_HEAP] = {"Universe", "_collectedHeap"},
	[JVM_ZGC] = {"ZGlobalsForVMStructs", "_instance_p"},
	[JVM_CODE_HEAPS] = {"CodeCache", "_heaps"},
	[JVM_COLLECTIONS] = {"CollectedHeap", "_total_collections"},
	[JVM_ZGC_LOAD_SHIFT] = {"ZGlobalsForVMStructs", "_ZPointerLoadShift"},
	[JVM_LIST_LENGTH] = {"ThreadsList", "_length"},
	[JVM_LIST_ITEMS] = {"ThreadsList", "_threads"},
	[JVM_THREAD_AWAITED_MONITOR] = {"*Thread", "_current_pending_monitor"},
	[JVM_THREAD_OS_THREAD] = {"*Thread", "_osthread"},
	[JVM_THREAD_STACK_BASE] = {"*Thread", "_stack_base"},
	[JVM_THREAD_STACK_SIZE] = {"*Thread", "_stack_size"},
	[JVM_THREAD_OWNER_ID] = {"JavaThread", "_monitor_owner_id"},
	[JVM_THREAD_LOCK_STACK] = {"JavaThread", "_lock_stack"},
	[JVM_THREAD_OBJECT] = {"JavaThread", "_threadObj"},
	[JVM_THREAD_ANCHOR] = {"JavaThread", "_anchor"},
	[JVM_ANCHOR_SP] = {"JavaFrameAnchor", "_last_Java_sp"},
	[JVM_ANCHOR_PC] = {"JavaFrameAnchor", "_last_Java_pc"},
	[JVM_ANCHOR_FP] = {"JavaFrameAnchor", "_last_Java_fp"},
	[JVM_LOCK_STACK_TOP] = {"LockStack", "_top"},
	[JVM_LOCK_STACK_ITEMS] = {"LockStack", "_base*"},
	[JVM_OS_THREAD_ID] = {"OSThread", "_thread_id"},
	[JVM_MONITOR_OWNER] = {"ObjectMonitor", "_owner"},
	[JVM_MONITOR_OBJECT] = {"ObjectMonitor", "_object"},
	[JVM_CLASS_NAME] = {"Klass", "_name"},
	[JVM_SYMBOL_LENGTH] = {"Symbol", "_length"},
	[JVM_SYMBOL_TEXT] = {"Symbol", "_body"},
	[JVM_METHOD_BODY] = {"Method", "_constMethod"},
	[JVM_METHOD_FLAGS] = {"Method", "_flags"},
	[JVM_BODY_POOL] = {"ConstMethod", "_constants"},
	[JVM_BODY_FLAGS] = {"ConstMethod", "_flags*"},
	[JVM_BODY_WORDS] = {"ConstMethod", "_constMethod_size"},
	[JVM_BODY_CODE_SIZE] = {"ConstMethod", "_code_size"},
	[JVM_BODY_NAME] = {"ConstMethod", "_name_index"},
	[JVM_POOL_CLASS] = {"ConstantPool", "_pool_holder"},
	[JVM_POOL_FILE] = {"ConstantPool", "_source_file_name_index"},
	[JVM_ARRAY_LENGTH] = {"GrowableArrayBase", "_len"},
	[JVM_ARRAY_ITEMS] = {"GrowableArray<int>", "_data"},
	[JVM_CODE_MEMORY] = {"CodeHeap", "_memory"},
	[JVM_CODE_SEGMENT_MAP] = {"CodeHeap", "_segmap"},
	[JVM_CODE_SEGMENT_SHIFT] = {"CodeHeap", "_log2_segment_size"},
	[JVM_SPACE_LOW] = {"VirtualSpace", "_low"},
	[JVM_SPACE_HIGH] = {"VirtualSpace", "_high"},
	[JVM_BLOB_NAME] = {"CodeBlob", "_name"},
	[JVM_BLOB_SIZE] = {"CodeBlob", "_size"},
	[JVM_BLOB_FRAME_WORDS] = {"CodeBlob", "_frame_size"},
	[JVM_BLOB_FRAME_COMPLETE] = {"CodeBlob", "_frame_complete_offset"},
	[JVM_BLOB_CODE] = {"CodeBlob", "_code_begin"},
	[JVM_BLOB_CODE_OFFSET] = {"CodeBlob", "_code_offset"},
	[JVM_BLOB_MUTABLE] = {"CodeBlob", "_mutable_data"},
	[JVM_BLOB_RELOCATION_SIZE] = {"CodeBlob", "_relocation_size"},
	[JVM_COMPILED_METHOD] = {"[nC]*[mM]ethod", "_method"},
	[JVM_COMPILED_ID] = {"nmethod", "_compile_id"},
	[JVM_COMPILED_IMMUTABLE] = {"nmethod", "_immutable_data"},
	[JVM_COMPILED_SCOPES] = {"CompiledMethod", "_scopes_data_begin"},
	[JVM_COMPILED_SCOPES_OFFSET] = {"nmethod", "_scopes_data_offset"},
	[JVM_COMPILED_POSITIONS] = {"nmethod", "_scopes_pcs_offset"},
	[JVM_COMPILED_DEPENDENCIES] = {"nmethod", "_dependencies_offset"},
	[JVM_COMPILED_METADATA] = {"nmethod", "_metadata_offset"},
	[JVM_COMPILED_STUBS] = {"nmethod", "_stub_offset"},
	[JVM_COMPILED_ORIGINAL_IP] = {"nmethod", "_orig_pc_offset"},
	[JVM_BODY_SIZE] = {"ConstMethod", ""},
	[JVM_POOL_SIZE] = {"ConstantPool", ""},
	[JVM_BLOCK_SIZE] = {"HeapBlock", ""},
};

/* The tables' rows, with 64-bit words. */
struct field_entry {
	uint64_t type_name, field_name, field_type;
	uint32_t is_static;
	uint64_t offset, address;
};

struct type_entry {
	uint64_t type_name, base_name;
	uint32_t traits[3];
	uint64_t size;
};

static bool learn(const struct vm *vm, remote_ptr type_name, remote_ptr field_name, uint64_t value)
{
	struct source *memory = vm->look->memory;
	char type[NAME_SIZE] = {0}, field[NAME_SIZE] = {0};

	if (!type_name || !memory->read(memory, type_name, type, NAME_SIZE - 1))
		return false;
	if (field_name)
		memory->read(memory, field_name, field, NAME_SIZE - 1);
	for (enum jvm_field each = 0; each < JVM_FIELD_COUNT; each++) {
		if (!fnmatch(names[each].field, field, 0) && !fnmatch(names[each].type, type, 0)) {
			vm->jvm->has[each] = true;
			vm->jvm->offset[each] = value;
		}
	}
	return true;
}

struct jvm *jvm_open(const struct look *look, const struct library *library)
{
	struct vm vm = {xcalloc(1, sizeof(struct jvm)), look};
	remote_ptr fields = peek_word(look, library_symbol(library, "gHotSpotVMStructs"));
	remote_ptr types = peek_word(look, library_symbol(library, "gHotSpotVMTypes"));
	struct field_entry field;
	struct type_entry type;

	for (size_t i = 0; i < ENTRY_LIMIT; i++) {
		if (!peek(look, fields + i * sizeof field, &field, sizeof field) ||
		    !learn(&vm, field.type_name, field.field_name,
			   field.is_static ? field.address : field.offset))
			break;
	}
	for (size_t i = 0; i < ENTRY_LIMIT; i++) {
		if (!peek(look, types + i * sizeof type, &type, sizeof type) ||
		    !learn(&vm, type.type_name, 0, type.size))
			break;
	}
	if (vm.jvm->has[JVM_THREAD_LIST] && vm.jvm->offset[JVM_SYMBOL_TEXT] &&
	    vm.jvm->has[JVM_POOL_SIZE])
		return vm.jvm;
	free(vm.jvm);
	return NULL;
}

void jvm_free(struct jvm *jvm)
{
	if (!jvm)
		return;
	map_release(&jvm->threads, NULL);
	map_release(&jvm->methods, free);
	map_release(&jvm->places, free);
	free(jvm);
}

bool add_symbol(const struct vm *vm, remote_ptr symbol, struct buffer *text)
{
	size_t length = field_of(vm, symbol, JVM_SYMBOL_LENGTH, sizeof(uint16_t));
	char raw[NAME_LIMIT];

	if (!length || length > sizeof raw ||
	    !peek(vm->look, symbol + vm->jvm->offset[JVM_SYMBOL_TEXT], raw, length) ||
	    memchr(raw, 0, length))
		return false;
	for (size_t i = 0; i < length; i++)
		buffer_add_char(text, (char)(raw[i] == '/' ? '.' : raw[i]));
	return true;
}
