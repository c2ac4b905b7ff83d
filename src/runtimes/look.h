/*
 * One look at a process that runs a language's runtime.
 *
 * Its memory is hostile: what cannot be read counts as zero, and every walk over it has a bound.
 */
#pragma once

#include "symbols/maps/address_space.h"

/* Of a function's or a file's name, in bytes or characters. */
#define NAME_LIMIT 1024

struct look {
	struct source *memory;
	struct address_space *space; /* It is being visited. */
	pid_t tid;
};

static inline bool peek(const struct look *look, remote_ptr address, void *into, size_t length)
{
	/* Many reads are from a NULL that an earlier one has given. */
	return address >= 4096 && look->memory->read(look->memory, address, into, length) == length;
}

static inline uint64_t peek_number(const struct look *look, remote_ptr address, size_t size)
{
	uint64_t value = 0;

	return peek(look, address, &value, size) ? value : 0;
}

static inline uint64_t peek_word(const struct look *look, remote_ptr address)
{
	return peek_number(look, address, sizeof(uint64_t));
}

static inline uint32_t peek_int(const struct look *look, remote_ptr address)
{
	return (uint32_t)peek_number(look, address, sizeof(uint32_t));
}

/* Whether the C string at ADDRESS is TEXT, which is short. */
bool peek_equals(const struct look *look, remote_ptr address, const char *text);
/* Adds COUNT characters of WIDTH bytes each, in UTF-8. False if they are too many to be a name. */
bool peek_characters(const struct look *look, remote_ptr address, uint64_t count, unsigned width,
		     struct buffer *text);
/* A copy of TEXT that lasts for the whole run. NULL if it is empty. */
const char *look_keep(const struct look *look, struct buffer *text);

/* A file of code that is mapped. It is valid only during the look. */
struct library {
	const struct module *module;
	uint64_t bias; /* Plus an address in the file, that in the process. */
};

bool library_at(const struct look *look, remote_ptr code, struct library *library);
/* NAME may end in "*". 0 if there is no such symbol. */
remote_ptr library_symbol(const struct library *library, const char *name);

/* A frame of the program's own language. Its texts last for the whole run. */
struct language_frame {
	const char *function;
	const char *file;  /* NULL if unknown. */
	uint32_t line;     /* 0 if unknown. */
	remote_ptr anchor; /* In Python, a place in the native frame that runs it. */
};

/* A goroutine, or a task of asyncio. */
struct found_task {
	uint64_t id;
	const char *name, *state, *awaited; /* Any may be NULL. */
	remote_ptr ip, sp;                  /* In Go, where it will go on; else 0. */
	remote_ptr sp_address; /* Where that sp is kept, to tell whether it has gone on. */
	struct bytes frames;   /* In Python, each a struct language_frame. */
};

struct task_visitor {
	void (*visit)(struct task_visitor *visitor, const struct found_task *task);
};

/* A lock of the language, behind a futex wait. */
struct language_lock {
	remote_ptr object;
	bool is_reentrant;
	bool is_condition;        /* Python waits for one on a lock of its own. */
	remote_ptr owner_pthread; /* In Python. */
	pid_t owner;              /* In Java, as the program numbers it. */
};
