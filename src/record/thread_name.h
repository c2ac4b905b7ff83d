/* A thread's name. It is stored when it changes, and holds for the thread's later events. */
#pragma once

#include "record/format.h"

struct thread_name {
	size_t length; /* 0 if it is not known. */
	uint8_t text[RECORDING_MAX_NAME_SIZE];
};

static inline struct bytes thread_name_bytes(const struct thread_name *name)
{
	return (struct bytes){name->text, name->length};
}

/* Returns whether that is a change. */
static inline bool thread_name_set(struct thread_name *name, struct bytes text)
{
	size_t length = min_u64(text.length, sizeof name->text);

	if (length == name->length && (!length || memcmp(name->text, text.data, length) == 0))
		return false;
	name->length = length;
	if (length)
		memcpy(name->text, text.data, length);
	return true;
}
