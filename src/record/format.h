/* What the writer and the reader agree on. doc/recording.md specifies it. */
#ifndef UTRACE_RECORD_FORMAT_H
#define UTRACE_RECORD_FORMAT_H

#include "event/stack.h"

#include <stdbool.h>
#include <stdint.h>

#define RECORDING_MAGIC "\x89utrace\n"
#define RECORDING_MAGIC_SIZE 8
#define RECORDING_VERSION 1

/* Neither a block nor, therefore, a record is larger than this when unpacked. */
#define RECORDING_MAX_BLOCK_SIZE (UINT32_C(64) << 20)

enum record_type {
	RECORD_SETTINGS = 1,
	RECORD_FRAME,
	RECORD_EVENT,
	RECORD_END,
};

/* What follows an event's own fields. */
enum capture_type {
	CAPTURE_END,
	CAPTURE_MEMORY,
	CAPTURE_FACT,
	CAPTURE_STACK,
};

/* What a replay must know of the run to print as it would have. */
struct recording_settings {
	uint32_t string_limit;
	bool has_stacks;
	enum stack_detail stack_detail;
	bool follows_forks;
	bool has_command;
	uint32_t process_count; /* The command and those of -p. */
};

#endif
