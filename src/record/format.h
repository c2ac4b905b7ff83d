/* What the writer and the reader agree on. doc/internals/recording-format.md specifies it. */
#pragma once

#include "abi/names.h"
#include "event/event.h"
#include "event/stack.h"

#define RECORDING_MAGIC "\x89utrace\n"
#define RECORDING_MAGIC_SIZE 8
#define RECORDING_VERSION 2

/* The writer keeps to these limits, and the reader takes a file beyond them for damaged. */
#define RECORDING_MAX_BLOCK_SIZE (UINT32_C(32) << 20)    /* Unpacked. No record spans blocks. */
#define RECORDING_MAX_CAPTURED_SIZE (UINT32_C(16) << 20) /* Of one event. */
#define RECORDING_MAX_CAPTURES 65536                     /* Of one event. */
#define RECORDING_MAX_THREADS 65536                      /* At one time. */
#define RECORDING_MAX_FRAMES (UINT32_C(1) << 20)
#define RECORDING_MAX_DEPTH 65536
#define RECORDING_MAX_TEXTS (UINT32_C(1) << 20)
#define RECORDING_MAX_TEXT_SIZE 16384
#define RECORDING_MAX_TEXT_TOTAL (UINT32_C(64) << 20)
#define RECORDING_MAX_STACK_TEXT (UINT32_C(4) << 20) /* Of the frames of one stack. */
#define RECORDING_MAX_INDEX (UINT32_C(1) << 20)
#define RECORDING_MAX_LIST 1024    /* Patterns or paths in the settings. */
#define RECORDING_MAX_NAME_SIZE 64 /* Of a thread. */

enum record_type {
	RECORD_SETTINGS = 1,
	RECORD_TEXT,
	RECORD_FRAME,
	RECORD_END,
	RECORD_CHECKPOINT,
	RECORD_INDEX,
	RECORD_SUBMISSION, /* The entry and the exit of an operation. */
	RECORD_COMPLETION,
	RECORD_EVENT = 16, /* Plus its enum event_kind. */
};

/* An event states only those of these that differ from the previous event's. */
enum event_change {
	CHANGED_TID = 1 << 0,
	CHANGED_ABI = 1 << 1,
	CHANGED_CLOCK_OFFSET = 1 << 2,
	CHANGED_INSTRUCTION_POINTER = 1 << 3,
	CHANGED_ANY = (1 << 4) - 1,
};

/* The optional parts of a call's entry or exit. */
enum call_part {
	PART_LOCK = 1 << 0,
	PART_SCHEDULE = 1 << 1,
	PART_TAMPERING = 1 << 2,
	PART_SELECTOR = 1 << 3,
	PART_RESUMES = 1 << 4,
	PART_OTHER_ABI = 1 << 5,
	PART_STACK_POINTER = 1 << 6,
	/* These two have no data. */
	PART_LAST_HOLDER = 1 << 7,
	PART_PREDATES_ATTACH = 1 << 8,
	PART_SCHEDULE_NAMES = 1 << 9,
	PART_CAUSE = 1 << 10,
	PART_MADE_FILE = 1 << 11, /* It has no data. */
	PARTS_OF_ENTRY = PART_STACK_POINTER | PART_LOCK | PART_TAMPERING | PART_SELECTOR |
			 PART_RESUMES | PART_OTHER_ABI | PART_PREDATES_ATTACH,
	PARTS_OF_EXIT = PART_LOCK | PART_TAMPERING | PART_SCHEDULE | PART_LAST_HOLDER |
			PART_SCHEDULE_NAMES | PART_CAUSE | PART_MADE_FILE,
};

/* What follows an event's own fields. */
enum capture_type {
	CAPTURE_END,
	CAPTURE_MEMORY,
	CAPTURE_FACT,
	CAPTURE_STACK,
	CAPTURE_NAME,
	CAPTURE_LISTING,
};

/* Most facts repeat an earlier one of the block, which has been kept in a slot. */
/* Why captured memory ends where it does. Format 1 has only the first two. */
enum range_end {
	RANGE_ENDS_UNASKED,
	RANGE_ENDS_AT_FAULT,
	RANGE_ENDS_UNCAPTURED, /* The engine did not get the rest. */
};

enum fact_answer {
	ANSWER_UNKNOWN,
	ANSWER_GIVEN,
	ANSWER_GIVEN_AND_KEPT,
	ANSWER_AS_KEPT,
};

#define FACT_SLOT_COUNT 32

static inline size_t fact_slot(uint64_t kind, uint64_t key)
{
	return (key - kind) % FACT_SLOT_COUNT;
}

struct text_list {
	const char **items;
	size_t count;
};

#define RECORDED_SIGNAL_COUNT 64

/* What a replay must know of the run, to print as it would have and to say what is missing. */
struct recording_settings {
	enum abi native_abi;
	bool follows_forks;
	bool has_command;
	uint32_t process_count; /* The command and those of -p. */
	bool is_snapshot;       /* --hang */
	const char *directory;  /* Where utrace ran; empty if that is not known. */

	/* What was captured. */
	uint32_t string_limit;
	bool has_stacks;
	enum stack_detail stack_detail;
	unsigned fd_details;  /* enum fd_detail */
	unsigned pid_details; /* enum pid_detail */
	bool has_new_namespaces;
	bool has_more;  /* --decode-more */
	bool has_dumps; /* --read or --write. */
	bool has_locks;
	bool has_schedules;
	bool has_minor_faults, has_major_faults;
	bool has_samples;
	bool has_operations;
	struct text_list markers; /* The patterns that were asked for. */

	/* What was left out. */
	uint8_t omitted_calls[ABI_COUNT][(FIRST_INNER_ROW + 7) / 8]; /* A bit for each number. */
	uint64_t omitted_signals;                                    /* Signal N is bit N - 1. */
	unsigned omitted_statuses;                                   /* enum call_status */
	unsigned omitted_locks;                                      /* A LOCK_BIT for each kind. */
	uint8_t omitted_errors[(ERRNO_MAX + 8) / 8]; /* By --errno. Bit 0 is no error. */
	uint64_t min_wall_ns;
	bool omits_environment;
	bool is_narrowed;       /* By --only, --since or --grep. */
	bool filtered_by_file;  /* -P and the like. */
	struct text_list paths; /* Those of -P. */
	struct text_list globs;

	/* Where those, and the links in the root directory, led. */
	struct text_list links;
	struct text_list targets; /* One for each of them. */
};

static inline bool recording_omits_call(const struct recording_settings *run, enum abi abi,
					uint64_t number)
{
	return number < FIRST_INNER_ROW && run->omitted_calls[abi][number / 8] >> number % 8 & 1;
}

static inline bool recording_omits_error(const struct recording_settings *run, unsigned error)
{
	return run->omitted_errors[error / 8] >> error % 8 & 1;
}
