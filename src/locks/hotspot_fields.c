#include "locks/hotspot_fields.h"

#include <fnmatch.h>

#define ENTRY_LIMIT 4096
#define NAME_SIZE 48

/* Globs, as fields have moved between versions. */
static const struct {
	const char *type, *field;
} names[JVM_FIELD_COUNT] = {
	[JVM_THREAD_LIST] = {"ThreadsSMRSupport", "_java_thread_list"},
	[JVM_CLASS_BASE] = {"CompressedKlassPointers", "*_base"},
	[JVM_CLASS_SHIFT] = {"CompressedKlassPointers", "*_shift"},
	[JVM_LIST_LENGTH] = {"ThreadsList", "_length"},
	[JVM_LIST_ITEMS] = {"ThreadsList", "_threads"},
	[JVM_THREAD_AWAITED_MONITOR] = {"*Thread", "_current_pending_monitor"},
	[JVM_THREAD_OS_THREAD] = {"*Thread", "_osthread"},
	[JVM_THREAD_STACK_BASE] = {"*Thread", "_stack_base"},
	[JVM_THREAD_STACK_SIZE] = {"*Thread", "_stack_size"},
	[JVM_THREAD_OWNER_ID] = {"JavaThread", "_monitor_owner_id"},
	[JVM_THREAD_LOCK_STACK] = {"JavaThread", "_lock_stack"},
	[JVM_LOCK_STACK_TOP] = {"LockStack", "_top"},
	[JVM_LOCK_STACK_ITEMS] = {"LockStack", "_base*"},
	[JVM_OS_THREAD_ID] = {"OSThread", "_thread_id"},
	[JVM_MONITOR_OWNER] = {"ObjectMonitor", "_owner"},
	[JVM_MONITOR_OBJECT] = {"ObjectMonitor", "_object"},
	[JVM_CLASS_NAME] = {"Klass", "_name"},
	[JVM_SYMBOL_LENGTH] = {"Symbol", "_length"},
	[JVM_SYMBOL_TEXT] = {"Symbol", "_body"},
};

/* A 64-bit VMStructEntry. */
struct entry {
	uint64_t type_name, field_name, field_type;
	uint32_t is_static;
	uint64_t offset, address;
};

void hotspot_fields_read(struct hotspot_fields *fields, const struct evidence *evidence,
			 remote_ptr table, remote_ptr library)
{
	struct entry entry;

	for (size_t i = 0; i < ENTRY_LIMIT; i++) {
		char type[NAME_SIZE] = {0}, field[NAME_SIZE] = {0};

		if (!evidence_read(evidence, table + i * sizeof entry, &entry, sizeof entry) ||
		    !evidence->memory->read(evidence->memory, entry.type_name, type, NAME_SIZE - 1))
			return;
		evidence->memory->read(evidence->memory, entry.field_name, field, NAME_SIZE - 1);
		for (enum hotspot_field each = 0; each < JVM_FIELD_COUNT; each++) {
			if (fnmatch(names[each].type, type, 0) ||
			    fnmatch(names[each].field, field, 0))
				continue;
			fields->has[each] = true;
			fields->offset[each] =
				entry.is_static ? entry.address - library : entry.offset;
		}
	}
}
