/* Decodes a call that never ran, from memory that a test has laid out. */
#ifndef UTRACE_TESTS_FAKE_CALL_H
#define UTRACE_TESTS_FAKE_CALL_H

#include "decode/decode.h"
#include "emit/style.h"

/* Each piece of memory starts a page of its own, from this address on, and ends in a hole. */
#define FAKE_MEMORY 0x10000
/* From here on, every byte is readable and is 1. */
#define ENDLESS_MEMORY UINT64_C(0x100000000)

remote_ptr fake_memory(const void *data, size_t length);
/* The same, but with AFTER in place of BEFORE once the call has returned. */
remote_ptr fake_changing_memory(const void *before, const void *after, size_t length);

#define FAKE(type, ...) fake_memory((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))
#define FAKE_STRING(text) fake_memory(text, sizeof(text))

struct fake_call {
	const char *name; /* NULL for an unknown number. */
	uint64_t args[SYSCALL_MAX_ARGS];
	int64_t result; /* Or -errno. */
	enum abi abi;
	bool never_returns;
	const char *resumes;

	bool verbose;
	bool opaque;
	uint32_t string_limit; /* 0 for the default. */
	const char *fd_path;   /* Turns on -y, and is the answer to every fact. */
	struct emit_style style;
};

/* "ENTRY^EXIT = RESULT", where ^ is there only if the entry left arguments for the exit. */
const char *fake_text(struct fake_call call);
/* The members "args" and "ret", and those beside them, with ' in place of ". */
const char *fake_json(struct fake_call call);
const char *fake_signal_text(const void *info, size_t length);

#define ASSERT_TEXT(expected, ...)                                                                 \
	ck_assert_str_eq(fake_text((struct fake_call){__VA_ARGS__}), expected)
#define ASSERT_JSON(expected, ...)                                                                 \
	ck_assert_str_eq(fake_json((struct fake_call){__VA_ARGS__}), expected)

#endif
