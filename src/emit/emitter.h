/*
 * Where a decoder's values go. A decoder says what a value is; the emitter spells it and writes
 * every separator.
 */
#pragma once

#include "abi/abi.h"
#include "abi/constants.h"
#include "base/buffer.h"
#include "emit/color.h"
#include "emit/style.h"

/* Groups that are nested deeper than this lose their punctuation. */
#define GROUP_DEPTH_LIMIT 64

enum group {
	/* A group is one value...  Text               JSON */
	GROUP_ARGUMENTS,  /* 1, 2                      object */
	GROUP_STRUCT,     /* {a=1, b=2}                object */
	GROUP_MACRO,      /* LABEL(1, 2)               object */
	GROUP_ARRAY,      /* [1, 2]                    array */
	GROUP_SET,        /* [A B]                     array of strings */
	GROUP_COMPLEMENT, /* ~[A B]                    the same, and KEY_inverted */
	GROUP_FLAGS,      /* A|B                       array of strings, never nested */
	GROUP_WORD,       /* its parts, joined         one string */
	GROUP_REFERENCE,  /* [1]                       the value inside */
	GROUP_CONVERSION, /* LABEL(1)                  the value inside */
	GROUP_PHRASE,     /* its parts, joined         the value inside */
	GROUP_SPELLING,   /* see emit_begin_spelled */

	/* ...or it adds to the value before it... */
	GROUP_NOTE,        /* a comment                the string KEY_note */
	GROUP_HINT,        /* a comment                nothing */
	GROUP_DETAIL,      /* <text>                   the string KEY_LABEL */
	GROUP_CONTEXT,     /* [text]                   the same */
	GROUP_RESULT_NOTE, /* (a 1, b 2), if not empty the object KEY_note */

	/* ...or to the value after it. */
	GROUP_PREFACE, /* a comment                    nothing */

	GROUP_COUNT,
};

static inline bool is_detail(enum group group)
{
	return group == GROUP_DETAIL || group == GROUP_CONTEXT;
}

enum string_flag {
	STRING_CUT = 1 << 0,      /* "abc"... */
	STRING_HEX = 1 << 1,      /* "\x61", whatever the options say */
	STRING_ABSTRACT = 1 << 2, /* @"abc" */
	STRING_QUOTED = 1 << 3,   /* "abc" even in a GROUP_DETAIL, where strings are bare */
	STRING_SOFT_NUL = 1 << 4, /* Text drops a final NUL, unless it is cut or all in hex. */
};

enum mark {
	MARK_MORE,       /* ... as an element: the rest is left out. */
	MARK_UNREADABLE, /* ??? as an element: the rest could not be read. */
	MARK_CHANGED,    /* => between what a value was and what it is. */
	MARK_DELETED,    /* (deleted) after a descriptor. */
	MARK_SEPARATED,  /* The separator now, before the call has returned. */
	MARK_ANNOUNCED,  /* The same. The last key is given again, with its value. */
};

enum address_role {
	ADDRESS_VALUE,  /* The value is an address. */
	ADDRESS_UNREAD, /* It stands in for what it points to. */
	ADDRESS_FAULT,  /* An array could not be read from here on. */
};

/* For --color: where strace gives one colour to a value that has parts. */
enum color_span {
	SPAN_PLAIN,
	SPAN_CONSTANT,
	SPAN_END,
};

struct emitter;

/* Names, labels and symbols are plain ASCII, and must outlive the call that is being decoded. */
struct emitter_operations {
	void (*key)(struct emitter *out, const char *name, bool labeled);
	void (*begin)(struct emitter *out, enum group group, const char *label);
	void (*end)(struct emitter *out);
	void (*number)(struct emitter *out, uint64_t value, enum number_style style,
		       unsigned digits);
	void (*symbol)(struct emitter *out, const char *name, bool is_constant);
	void (*string)(struct emitter *out, struct bytes text, unsigned flags);
	void (*address)(struct emitter *out, remote_ptr address, enum address_role role);
	void (*mark)(struct emitter *out, enum mark mark);
	void (*decoration)(struct emitter *out, const char *text);
	void (*span)(struct emitter *out, enum color_span span);
	/* The number that the next group spells out. */
	void (*meaning)(struct emitter *out, uint64_t value, enum number_style style);
	/* A failed call's whole result. */
	void (*error)(struct emitter *out, int error);
	/* Forgets the open groups. With TIDY, first closes what the format cannot leave open. */
	void (*reset)(struct emitter *out, bool tidy);
};

/* Each emitter is one allocation that begins with this. */
struct emitter {
	const struct emitter_operations *operations;
	enum constant_style constants;
	unsigned symbolic_depth; /* See emit_begin_symbolic. */
	bool prefers_fields;     /* To a value that text spells as a C expression. */
	bool lacks_capture;      /* The last read failed, though the memory was readable. */
};

/* Names the next value. */
static inline void emit_key(struct emitter *out, const char *name)
{
	out->operations->key(out, name, true);
}

/* A name that only JSON shows. */
static inline void emit_unlabeled_key(struct emitter *out, const char *name)
{
	out->operations->key(out, name, false);
}

static inline void emit_begin(struct emitter *out, enum group group)
{
	out->operations->begin(out, group, NULL);
}

static inline void emit_begin_labeled(struct emitter *out, enum group group, const char *label)
{
	out->operations->begin(out, group, label);
}

/* Text shows what follows up to emit_end, as in 8192*1024; JSON gives VALUE instead. */
static inline void emit_begin_spelled(struct emitter *out, uint64_t value, enum number_style style)
{
	out->operations->meaning(out, value, style);
	emit_begin(out, GROUP_SPELLING);
}

static inline void emit_end(struct emitter *out)
{
	out->operations->end(out);
}

static inline void emit_number(struct emitter *out, uint64_t value, enum number_style style)
{
	out->operations->number(out, value, style, 0);
}

/* With zeros in front, up to DIGITS. NUMBER_HEX then always has its 0x. */
static inline void emit_padded(struct emitter *out, uint64_t value, enum number_style style,
			       unsigned digits)
{
	out->operations->number(out, value, style, digits);
}

static inline void emit_unsigned(struct emitter *out, uint64_t value)
{
	emit_number(out, value, NUMBER_UNSIGNED);
}

static inline void emit_signed(struct emitter *out, int64_t value)
{
	emit_number(out, (uint64_t)value, NUMBER_SIGNED);
}

static inline void emit_hex(struct emitter *out, uint64_t value)
{
	emit_number(out, value, NUMBER_HEX);
}

/* A name as it is. For one that -X should affect, see emit/constants.h. */
static inline void emit_symbol(struct emitter *out, const char *name)
{
	out->operations->symbol(out, name, false);
}

static inline void emit_string(struct emitter *out, struct bytes text, unsigned flags)
{
	out->operations->string(out, text, flags);
}

/* An address that is a value of its own, or NULL. */
static inline void emit_pointer(struct emitter *out, remote_ptr address)
{
	out->operations->address(out, address, ADDRESS_VALUE);
}

/* An address or NULL, in place of what was not read from there. */
static inline void emit_unread(struct emitter *out, remote_ptr address)
{
	out->operations->address(out, address, ADDRESS_UNREAD);
	if (!out->lacks_capture || !address)
		return;
	out->lacks_capture = false;
	emit_begin(out, GROUP_NOTE);
	out->operations->decoration(out, "not captured");
	emit_end(out);
}

/* An array's last element: "...", with the address where reading failed as a comment. */
static inline void emit_fault(struct emitter *out, remote_ptr address)
{
	out->operations->address(out, address, ADDRESS_FAULT);
}

static inline void emit_mark(struct emitter *out, enum mark mark)
{
	out->operations->mark(out, mark);
}

static inline void emit_span(struct emitter *out, enum color_span span)
{
	out->operations->span(out, span);
}

/*
 * Fixed text that is not a value, like "<<". It may have the marks of emit/color.h. JSON keeps it
 * only in groups that become a string.
 */
static inline void emit_decoration(struct emitter *out, const char *text)
{
	out->operations->decoration(out, text);
}
