/* How much a call has read and written. */
#pragma once

#include "event/event.h"

struct bytes_moved {
	uint64_t count;
	int from_fd, to_fd; /* -1 for the program's memory, and if nothing has moved. */
};

/* For a call that has returned. */
struct bytes_moved bytes_moved_by(const struct event *exit);
