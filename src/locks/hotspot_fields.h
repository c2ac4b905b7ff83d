/* Where a HotSpot JVM keeps things, from the table that it exports for debuggers. */
#pragma once

#include "locks/evidence.h"

enum hotspot_field {
	/* Static ones. */
	JVM_THREAD_LIST,
	JVM_CLASS_BASE,
	JVM_CLASS_SHIFT,

	JVM_LIST_LENGTH,
	JVM_LIST_ITEMS,
	JVM_THREAD_AWAITED_MONITOR,
	JVM_THREAD_OS_THREAD,
	JVM_THREAD_STACK_BASE,
	JVM_THREAD_STACK_SIZE,
	JVM_THREAD_OWNER_ID,
	JVM_THREAD_LOCK_STACK,
	JVM_LOCK_STACK_TOP,
	JVM_LOCK_STACK_ITEMS,
	JVM_OS_THREAD_ID,
	JVM_MONITOR_OWNER,
	JVM_MONITOR_OBJECT,
	JVM_CLASS_NAME,
	JVM_SYMBOL_LENGTH,
	JVM_SYMBOL_TEXT,
	JVM_FIELD_COUNT,
};

struct hotspot_fields {
	bool has[JVM_FIELD_COUNT];
	uint64_t offset[JVM_FIELD_COUNT]; /* In its object, or if it is static, in the library. */
};

/* TABLE is the value of gHotSpotVMStructs, in a library that is loaded at LIBRARY. */
void hotspot_fields_read(struct hotspot_fields *fields, const struct evidence *evidence,
			 remote_ptr table, remote_ptr library);
