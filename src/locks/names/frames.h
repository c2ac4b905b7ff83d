/* The variables of one thread's frames, and their values. */
#pragma once

#include "locks/names/locals.h"

#define PLACE_SIZE 32

/* A thread's unwound stack. */
struct frames {
	struct address_space *space;
	const struct waiter_view *waiter; /* For its process's memory. */
	struct frame_states states;
};

struct described_frame {
	const struct frames *frames;
	size_t index;
	struct loaded_file file;
	struct debug_info *info;
	const struct frame_locals *locals;
};

/* Where a variable is: in memory, or pieced together from registers. */
struct place {
	remote_ptr address; /* 0 if it is not in memory. */
	uint32_t known;     /* A bit for each of the bytes. */
	uint8_t bytes[PLACE_SIZE];
};

/* False for a frame without DWARF, and for one in a standard library's file. */
bool frames_describe(const struct frames *frames, size_t index, struct described_frame *frame);

bool frames_locate(const struct described_frame *frame, const struct local *local,
		   struct place *place);

/* Whether frame INDEX is that of the very function that its caller called. */
bool frames_is_called_directly(const struct frames *frames, size_t index);

/* These read a number of up to 8 bytes. */
bool memory_read_number(struct source *memory, remote_ptr address, size_t size, uint64_t *value);
bool place_read_number(const struct place *place, struct source *memory, uint64_t offset,
		       size_t size, uint64_t *value);
