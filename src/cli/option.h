/* One entry of the table that feeds both the parser and --help. */
#pragma once

#include "cli/settings.h"

/* An option as the user wrote it. */
struct given {
	const char *option; /* "-t" or "--timestamps", for messages. */
	const char *value;  /* NULL if there is none. */
	bool is_long;
};

enum option_flag {
	/* Only the long form takes the value, and it may be left out. */
	VALUE_OPTIONAL = 1 << 0,
	/* Not in strace, so it never takes an abbreviation away from an option that is. */
	OUR_OWN = 1 << 1,
};

struct option_entry {
	char letter;
	const char *names;      /* Long names, split by spaces. --help shows the first. */
	const char *value_name; /* NULL if it takes no value. */
	/* Sets a flag at this offset in struct settings, unless there is a function. */
	void (*apply)(struct settings *settings, const struct given *given);
	size_t flag_offset;
	unsigned flags;
	const char *qualifiers; /* Its names after -e, split by spaces. */
	const char *help;       /* NULL hides the option. Alone in an entry, it is a heading. */
};

#define DOES(function) function, 0
#define SETS(flag) NULL, offsetof(struct settings, flag)
#define HEADING(title)                                                                             \
	{                                                                                          \
		.help = (title)                                                                    \
	}

/* A table ends with an entry that is all zero. Each feature has one more. */
extern const struct option_entry tracing_options[], control_options[];

/* All zero to begin with. */
struct option_walk {
	size_t tables_begun;
	const struct option_entry *next;
};

/* The next entry of all the tables, or NULL. */
const struct option_entry *option_next(struct option_walk *walk);

static inline bool option_is_heading(const struct option_entry *entry)
{
	return !entry->letter && !entry->names;
}

static inline bool option_is_end(const struct option_entry *entry)
{
	return option_is_heading(entry) && !entry->help;
}

_Noreturn void die_invalid(const struct given *given);
/* These end the program on a bad value. */
int64_t number_from(const struct given *given, int64_t minimum, int64_t maximum);
unsigned choice_from(const struct given *given, const struct named_bits *choices,
		     unsigned if_absent);

/* Ends the program on a mistake. */
void options_parse(struct settings *settings, int argc, char **argv);
/* Applies the argument of -e. */
void options_apply_expression(struct settings *settings, const struct given *given);

_Noreturn void print_help(struct settings *settings, const struct given *given);
_Noreturn void print_version(struct settings *settings, const struct given *given);
