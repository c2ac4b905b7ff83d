#include "locks/hotspot.h"

#include "base/memory.h"
#include "locks/hotspot_fields.h"

#include <ctype.h>

#define PAGE_BYTES 4096
#define THREAD_LIMIT 32768
#define LOCK_STACK_LIMIT 8
#define CLASS_NAME_LIMIT 256
/* The owner took the lock before it had a monitor, and has it on its lock stack. */
#define ANONYMOUS_OWNER 1

struct jvm {
	const struct evidence *evidence;
	const struct hotspot_fields *fields;
	remote_ptr library;
};

/* These give 0 for a field that this version does not have. */
static uint64_t word_of(const struct jvm *jvm, remote_ptr object, enum hotspot_field field)
{
	return object && jvm->fields->has[field]
		       ? evidence_word(jvm->evidence, object + jvm->fields->offset[field])
		       : 0;
}

static uint32_t int_of(const struct jvm *jvm, remote_ptr object, enum hotspot_field field)
{
	return (uint32_t)word_of(jvm, object, field);
}

/* Threads */

static pid_t id_of(const struct jvm *jvm, remote_ptr thread)
{
	return (pid_t)int_of(jvm, word_of(jvm, thread, JVM_THREAD_OS_THREAD), JVM_OS_THREAD_ID);
}

typedef bool thread_test(const struct jvm *jvm, remote_ptr thread, uint64_t sought);

static remote_ptr find_thread(const struct jvm *jvm, thread_test *test, uint64_t sought)
{
	remote_ptr list = word_of(jvm, jvm->library, JVM_THREAD_LIST);
	remote_ptr items = word_of(jvm, list, JVM_LIST_ITEMS);
	uint64_t count = min_u64(int_of(jvm, list, JVM_LIST_LENGTH), THREAD_LIMIT);

	for (uint64_t i = 0; i < count; i++) {
		remote_ptr thread = evidence_word(jvm->evidence, items + i * sizeof thread);

		if (test(jvm, thread, sought))
			return thread;
	}
	return 0;
}

static bool has_id(const struct jvm *jvm, remote_ptr thread, uint64_t id)
{
	return (uint64_t)id_of(jvm, thread) == id;
}

/* Since Java 24 an owner is a number. Before, it is the thread or a place on its stack. */
static bool is_owner(const struct jvm *jvm, remote_ptr thread, uint64_t owner)
{
	if (jvm->fields->has[JVM_THREAD_OWNER_ID])
		return word_of(jvm, thread, JVM_THREAD_OWNER_ID) == owner;
	return thread == owner || word_of(jvm, thread, JVM_THREAD_STACK_BASE) - owner <
					  word_of(jvm, thread, JVM_THREAD_STACK_SIZE);
}

static bool has_on_lock_stack(const struct jvm *jvm, remote_ptr thread, uint64_t object)
{
	const uint64_t *offset = jvm->fields->offset;
	remote_ptr stack = thread + offset[JVM_THREAD_LOCK_STACK];
	remote_ptr top = thread + int_of(jvm, stack, JVM_LOCK_STACK_TOP);

	for (uint64_t i = 0; i < LOCK_STACK_LIMIT; i++) {
		remote_ptr item = stack + offset[JVM_LOCK_STACK_ITEMS] + i * sizeof item;

		if (item < top && evidence_word(jvm->evidence, item) == object)
			return true;
	}
	return false;
}

static pid_t holder_of(const struct jvm *jvm, remote_ptr monitor, remote_ptr object)
{
	uint64_t owner = word_of(jvm, monitor, JVM_MONITOR_OWNER);

	if (owner == ANONYMOUS_OWNER)
		return object ? id_of(jvm, find_thread(jvm, has_on_lock_stack, object)) : 0;
	return owner ? id_of(jvm, find_thread(jvm, is_owner, owner)) : 0;
}

/* Classes */

/* With another form of object header than the usual one, this leads to no valid name. */
static void add_class_name(const struct jvm *jvm, remote_ptr object, struct buffer *name)
{
	uint64_t narrow = evidence_int(jvm->evidence, object + sizeof(uint64_t));
	remote_ptr class = word_of(jvm, jvm->library, JVM_CLASS_BASE) +
			   (narrow << int_of(jvm, jvm->library, JVM_CLASS_SHIFT) % 32);
	remote_ptr symbol = word_of(jvm, class, JVM_CLASS_NAME);
	uint16_t length = (uint16_t)int_of(jvm, symbol, JVM_SYMBOL_LENGTH);
	char text[CLASS_NAME_LIMIT];

	if (!narrow || length > sizeof text ||
	    !evidence_read(jvm->evidence, symbol + jvm->fields->offset[JVM_SYMBOL_TEXT], text,
			   length))
		return;
	for (size_t i = 0; i < length; i++) {
		if (!isgraph((unsigned char)text[i]))
			return;
		if (text[i] == '/')
			text[i] = '.';
	}
	buffer_add(name, text, length);
}

static const struct hotspot_fields *fields_for(struct hotspot *hotspot, const struct jvm *jvm,
					       const struct java_waiter *waiter)
{
	uint64_t key = (uintptr_t)waiter->frame->module;
	struct hotspot_fields *fields = map_get(&hotspot->fields, key);
	struct data_symbol table;

	if (fields)
		return fields;
	fields = xcalloc(1, sizeof *fields);
	map_put(&hotspot->fields, key, fields);
	if (variables_symbol_named(waiter->variables, waiter->view, waiter->code,
				   "gHotSpotVMStructs", &table))
		hotspot_fields_read(fields, jvm->evidence,
				    evidence_word(jvm->evidence, table.address), jvm->library);
	return fields;
}

bool hotspot_find_monitor(struct hotspot *hotspot, const struct evidence *evidence,
			  const struct java_waiter *waiter, struct sighting *found,
			  struct buffer *name)
{
	/* A frame's offset may be that of the next instruction. */
	struct jvm jvm = {evidence, NULL,
			  (waiter->code + 1 - waiter->frame->offset) / PAGE_BYTES * PAGE_BYTES};

	if (evidence->word_size != sizeof(uint64_t) || !waiter->code || !waiter->own_id)
		return false;
	jvm.fields = fields_for(hotspot, &jvm, waiter);
	if (id_of(&jvm, *waiter->thread) != waiter->own_id)
		*waiter->thread = find_thread(&jvm, has_id, (uint64_t)waiter->own_id);

	remote_ptr monitor = word_of(&jvm, *waiter->thread, JVM_THREAD_AWAITED_MONITOR);
	if (!monitor)
		return false;

	remote_ptr object = evidence_word(evidence, word_of(&jvm, monitor, JVM_MONITOR_OBJECT));
	*found = (struct sighting){.kind = LOCK_MONITOR,
				   .object = monitor,
				   .holder = holder_of(&jvm, monitor, object)};
	if (object)
		add_class_name(&jvm, object, name);
	return true;
}

void hotspot_release(struct hotspot *hotspot)
{
	map_release(&hotspot->fields, free);
}
