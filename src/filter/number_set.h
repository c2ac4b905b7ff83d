/* Sets as -e writes them: "all", "none", or a list with commas, after any number of "!". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero is the empty set. */
struct number_set {
	uint32_t *members; /* Sorted. */
	size_t count;
	bool inverted;
};

/* A name for one or more bits of a mask. A table ends with a NULL name. */
struct named_bits {
	const char *name;
	unsigned bits;
};

/* Takes the leading "!"s off *TEXT; true if they negate. */
bool set_take_negation(const char **text);

/* A decimal number from 0 to MAXIMUM with nothing after it, or -1. */
int64_t parse_number(const char *text, int64_t maximum);

/* These end the program on a bad word, which they call an invalid NOUN. */
void number_set_parse(struct number_set *set, const char *text, const char *noun,
		      int64_t (*number_of)(const char *word));
unsigned named_bits_parse(const struct named_bits *table, const char *text, const char *noun);

/* -1 if TABLE has no such name. Ignores case. */
int64_t named_bits_find(const struct named_bits *table, const char *name);

bool number_set_has(const struct number_set *set, uint32_t number);
void number_set_release(struct number_set *set);

static inline bool number_set_is_empty(const struct number_set *set)
{
	return !set->inverted && !set->count;
}

/* Cuts the next word out of a list with commas, and drops its blanks. NULL at the end. */
char *list_next_word(char **rest);
/* Gives the table's names as the advice for the fatal message that follows. */
void named_bits_advise(const struct named_bits *table);
