/* What the readers of CPython's memory share. */
#pragma once

#include "runtimes/python.h"

/* In bytes. What a version does not have is 0. */
struct python_layout {
	uint64_t first_interpreter, next_interpreter, first_thread;
	uint64_t next_thread, thread_frame;
	uint64_t thread_mark, mark_frame, previous_mark; /* A mark is a cframe. */
	uint64_t previous_frame, frame_code, frame_instruction, frame_owner;
	uint64_t frame_globals, frame_locals;
	uint64_t code_name, code_file, code_lines, code_first_line, code_bytecode;
	uint64_t frame_copy_index, code_copies; /* Without the GIL, each thread has its bytecode. */
	uint64_t object_head;                   /* It ends with the type. */
	uint64_t ascii_head;
	uint64_t generator_frame;
};

struct python {
	unsigned minor;
	bool is_free_threaded;
	remote_ptr runtime;
	remote_ptr code_type, string_type;
	struct python_layout at;
	struct map thread_states; /* By tid. Only a hint. */
	struct map codes;         /* See lines.c. */
	uint64_t look_count;
};

/* The interpreter, during one look. */
struct reader {
	struct python *python;
	const struct python_layout *at;
	const struct look *look;
};

static inline struct reader reader_for(struct python *python, const struct look *look)
{
	return (struct reader){python, &python->at, look};
}

/* Since 3.14, a frame's references have a tag in their low bits. */
static inline remote_ptr reference_at(const struct reader *r, remote_ptr address)
{
	return peek_word(r->look, address) & ~UINT64_C(3);
}

/* Word INDEX after an object's head. */
static inline uint64_t object_word(const struct reader *r, remote_ptr object, uint64_t index)
{
	return object ? peek_word(r->look, object + r->at->object_head + index * sizeof(uint64_t))
		      : 0;
}

static inline remote_ptr type_of(const struct reader *r, remote_ptr object)
{
	return object % sizeof(uint64_t) ? 0 : object_word(r, object, UINT64_MAX);
}

/* objects.c */
remote_ptr type_name_of(const struct reader *r, remote_ptr object);
bool has_type(const struct reader *r, remote_ptr object, const char *name);
bool add_string(const struct reader *r, remote_ptr string, struct buffer *text);

/* The items of a dict, or the attributes of an instance. */
struct items {
	remote_ptr entries, values;
	uint64_t count, entry_size;
};

struct items items_of_dict(const struct reader *r, remote_ptr dict);
struct items attributes_of(const struct reader *r, remote_ptr object);
/* These give 0 if there is no such item. */
remote_ptr item_named(const struct reader *r, struct items items, const char *name);
remote_ptr key_of_value(const struct reader *r, struct items items, remote_ptr value);

/* lines.c. False if FRAME runs no code of the program's. */
bool describe_python_frame(const struct reader *r, remote_ptr frame, struct language_frame *found);
void begin_look_at_codes(struct python *python);

/* frames.c */
struct frame_cursor {
	remote_ptr thread, frame;
	remote_ptr mark; /* Before 3.12, that of the frame. */
	unsigned steps;
};

/* Its frame is 0 if the thread runs no Python code. */
struct frame_cursor first_frame(const struct reader *r, struct stack_range stack);
void next_frame(const struct reader *r, struct frame_cursor *cursor);
/* Whether the frame's file ends so, and if FUNCTION is not NULL, whether it has that name. */
bool frame_is_in(const struct reader *r, remote_ptr frame, const char *file, const char *function);
