/* A JVM's threads, their names and the monitors that they wait for. */
#include "arch/arch.h"
#include "runtimes/java/vm.h"

#define THREAD_LIMIT 32768
#define LOCK_STACK_LIMIT 8
/* The owner took the lock before it had a monitor, and has it on its lock stack. */
#define ANONYMOUS_OWNER 1

/* With the usual form of object header. With another, no class has a valid name. */
enum {
	OBJECT_CLASS = 8,
	OBJECT_FIELDS = 12,
	STRING_IS_WIDE = 16,
	STRING_VALUE = 20,
	ARRAY_COUNT = 12,
	ARRAY_BYTES = 16,
	THREAD_FIELDS_END = 160,
};

/* Threads */

static pid_t id_of(const struct vm *vm, remote_ptr thread)
{
	return (pid_t)int_of(vm, word_of(vm, thread, JVM_THREAD_OS_THREAD), JVM_OS_THREAD_ID);
}

typedef bool thread_test(const struct vm *vm, remote_ptr thread, uint64_t sought);

static remote_ptr find_thread(const struct vm *vm, thread_test *test, uint64_t sought)
{
	remote_ptr list = word_of(vm, STATIC, JVM_THREAD_LIST);
	remote_ptr items = word_of(vm, list, JVM_LIST_ITEMS);
	uint64_t count = min_u64(int_of(vm, list, JVM_LIST_LENGTH), THREAD_LIMIT);

	for (uint64_t i = 0; i < count; i++) {
		remote_ptr thread = peek_word(vm->look, items + i * sizeof thread);

		if (test(vm, thread, sought))
			return thread;
	}
	return 0;
}

static bool has_id(const struct vm *vm, remote_ptr thread, uint64_t id)
{
	return (uint64_t)id_of(vm, thread) == id;
}

/* Since Java 24 an owner is a number. Before, it is the thread or a place on its stack. */
static bool is_owner(const struct vm *vm, remote_ptr thread, uint64_t owner)
{
	if (vm->jvm->has[JVM_THREAD_OWNER_ID])
		return word_of(vm, thread, JVM_THREAD_OWNER_ID) == owner;
	return thread == owner || word_of(vm, thread, JVM_THREAD_STACK_BASE) - owner <
					  word_of(vm, thread, JVM_THREAD_STACK_SIZE);
}

static bool has_on_lock_stack(const struct vm *vm, remote_ptr thread, uint64_t object)
{
	const uint64_t *offset = vm->jvm->offset;
	remote_ptr stack = thread + offset[JVM_THREAD_LOCK_STACK];
	remote_ptr top = thread + int_of(vm, stack, JVM_LOCK_STACK_TOP);

	for (uint64_t i = 0; i < LOCK_STACK_LIMIT; i++) {
		remote_ptr item = stack + offset[JVM_LOCK_STACK_ITEMS] + i * sizeof item;

		if (item < top && peek_word(vm->look, item) == object)
			return true;
	}
	return false;
}

static pid_t holder_of(const struct vm *vm, remote_ptr monitor, remote_ptr object)
{
	uint64_t owner = word_of(vm, monitor, JVM_MONITOR_OWNER);

	if (owner == ANONYMOUS_OWNER)
		return object ? id_of(vm, find_thread(vm, has_on_lock_stack, object)) : 0;
	return owner ? id_of(vm, find_thread(vm, is_owner, owner)) : 0;
}

static remote_ptr thread_with_id(const struct vm *vm, pid_t own_id)
{
	struct map *hints = &vm->jvm->threads;
	remote_ptr thread = (uintptr_t)map_get(hints, (uint64_t)own_id);

	if (id_of(vm, thread) != own_id)
		thread = find_thread(vm, has_id, (uint64_t)own_id);
	if (hints->count == THREAD_LIMIT)
		map_release(hints, NULL);
	if (thread) /* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds it. */
		map_put(hints, (uint64_t)own_id, (void *)(uintptr_t)thread);
	return thread;
}

/* Objects */

static bool add_class_name(const struct vm *vm, remote_ptr object, struct buffer *name)
{
	uint64_t narrow = peek_int(vm->look, object + OBJECT_CLASS);
	remote_ptr class = word_of(vm, STATIC, JVM_CLASS_BASE) +
			   (narrow << int_of(vm, STATIC, JVM_CLASS_SHIFT) % 32);

	return narrow && add_symbol(vm, word_of(vm, class, JVM_CLASS_NAME), name);
}

static bool is_instance(const struct vm *vm, remote_ptr object, const char *class)
{
	AUTO_BUFFER struct buffer name = {0};

	return add_class_name(vm, object, &name) && strcmp(buffer_string(&name), class) == 0;
}

/* Generational ZGC keeps colours below the address. On x86, one of them tells how many there are.
 */
static remote_ptr reference_at(const struct vm *vm, remote_ptr slot)
{
	const unsigned first_remap_bit = 12, most_colours = 16;
	uint64_t value = peek_word(vm->look, slot);
	remote_ptr shift = word_of(vm, word_of(vm, STATIC, JVM_ZGC), JVM_ZGC_LOAD_SHIFT);
	unsigned remapped = value >> first_remap_bit & 0xf;

	if (!shift || !peek_word(vm->look, shift) || !remapped)
		return value;
	if (!arch_host()->runtimes.zgc_shift_varies)
		return value >> most_colours;
	return value >> (first_remap_bit + 1 + (unsigned)__builtin_ctz(remapped));
}

/* References are narrow unless the heap is huge or ZGC's, so both widths are tried. */
static remote_ptr instance_in_field(const struct vm *vm, remote_ptr field, const char *class)
{
	uint64_t narrow = peek_int(vm->look, field);
	remote_ptr object = word_of(vm, STATIC, JVM_OOP_BASE) +
			    (narrow << int_of(vm, STATIC, JVM_OOP_SHIFT) % 32);

	if (narrow && is_instance(vm, object, class))
		return object;
	object = reference_at(vm, (field + 7) / 8 * 8);
	return is_instance(vm, object, class) ? object : 0;
}

bool jvm_find_monitor(struct jvm *jvm, const struct look *look, pid_t own_id,
		      struct language_lock *lock, struct buffer *name)
{
	struct vm vm = {jvm, look};
	remote_ptr monitor = word_of(&vm, thread_with_id(&vm, own_id), JVM_THREAD_AWAITED_MONITOR);
	remote_ptr object = reference_at(&vm, word_of(&vm, monitor, JVM_MONITOR_OBJECT));

	if (!monitor)
		return false;
	*lock = (struct language_lock){
		.object = monitor, .is_reentrant = true, .owner = holder_of(&vm, monitor, object)};
	add_class_name(&vm, object, name);
	return true;
}

/* The name is the only String among the fields of java.lang.Thread, which come first. */
bool jvm_thread_name(struct jvm *jvm, const struct look *look, pid_t own_id, struct buffer *name)
{
	struct vm vm = {jvm, look};
	remote_ptr thread =
		reference_at(&vm, word_of(&vm, thread_with_id(&vm, own_id), JVM_THREAD_OBJECT));

	for (uint64_t at = OBJECT_FIELDS; thread && at < THREAD_FIELDS_END;
	     at += sizeof(uint32_t)) {
		remote_ptr string = instance_in_field(&vm, thread + at, "java.lang.String");
		remote_ptr bytes = string ? instance_in_field(&vm, string + STRING_VALUE, "[B") : 0;
		unsigned width = peek_number(look, string + STRING_IS_WIDE, 1) ? 2 : 1;

		if (bytes)
			return peek_characters(look, bytes + ARRAY_BYTES,
					       peek_int(look, bytes + ARRAY_COUNT) / width, width,
					       name);
	}
	return false;
}

bool jvm_last_position(struct jvm *jvm, const struct look *look, pid_t own_id,
		       struct java_position *position)
{
	struct vm vm = {jvm, look};
	remote_ptr thread = thread_with_id(&vm, own_id);
	remote_ptr anchor = thread ? thread + jvm->offset[JVM_THREAD_ANCHOR] : 0;

	*position = (struct java_position){word_of(&vm, anchor, JVM_ANCHOR_PC),
					   word_of(&vm, anchor, JVM_ANCHOR_SP),
					   word_of(&vm, anchor, JVM_ANCHOR_FP), false};
	if (!position->ip)
		position->ip = peek_word(look, position->sp - sizeof(uint64_t));
	return position->sp && position->ip;
}
