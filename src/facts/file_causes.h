/* Looks for what is wrong with a path. Neither function waits for a mount that has stalled. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

enum file_intent {
	INTENT_FIND,
	INTENT_READ,
	INTENT_WRITE,
	INTENT_CREATE, /* Or write, if it is there. */
	INTENT_CHANGE_FOLDER,
	INTENT_RUN,
};

/* Adds a sentence if it finds why thread TID has got ERROR. */
void file_cause_find(pid_t tid, const char *path, enum file_intent intent, int error,
		     struct buffer *cause);
/* False if that is not known. */
bool file_is_missing(pid_t tid, const char *path);
