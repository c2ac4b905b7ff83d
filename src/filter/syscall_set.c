#include "filter/syscall_set.h"

#include "base/diagnostics.h"
#include "base/memory.h"
#include "filter/number_set.h"

#include "arch/arch.h"
#include <regex.h>
#include <string.h>

#define ALL_ABIS ((1U << ABI_COUNT) - 1)

const struct named_bits syscall_classes[] = {
	{"%file", CLASS_FILE},
	{"file", CLASS_FILE},
	{"%desc", CLASS_DESC},
	{"desc", CLASS_DESC},
	{"%process", CLASS_PROCESS},
	{"process", CLASS_PROCESS},
	{"%net", CLASS_NET},
	{"%network", CLASS_NET},
	{"network", CLASS_NET},
	{"%signal", CLASS_SIGNAL},
	{"signal", CLASS_SIGNAL},
	{"%ipc", CLASS_IPC},
	{"ipc", CLASS_IPC},
	{"%memory", CLASS_MEMORY},
	{"memory", CLASS_MEMORY},
	{"%creds", CLASS_CREDS},
	{"%clock", CLASS_CLOCK},
	{"%pure", CLASS_PURE},
	{"%stat", CLASS_STAT},
	{"%lstat", CLASS_LSTAT},
	{"%fstat", CLASS_FSTAT},
	{"%%stat", CLASS_ANY_STAT},
	{"%statfs", CLASS_STATFS},
	{"%fstatfs", CLASS_FSTATFS},
	{"%%statfs", CLASS_ANY_STATFS},
	{NULL, 0},
};

/* One word of a set. Exactly one of the ways to match is in use. */
#define FIRST_X32_NUMBER 512
#define LAST_X32_NUMBER 547

struct pattern {
	bool all;
	int64_t number;
	uint32_t classes;
	const regex_t *regex;
	const char *name;
};

static bool pattern_matches(const struct pattern *pattern, enum abi abi, unsigned number)
{
	const struct syscall *syscall = syscall_by_row(abi, number);

	if (pattern->all || (pattern->number == number && number < FIRST_INNER_ROW))
		return true;
	if (!syscall || pattern->number >= 0)
		return false;
	if (pattern->regex)
		return regexec(pattern->regex, syscall->name, 0, NULL, 0) == 0;
	if (pattern->classes)
		return syscall->classes & pattern->classes;
	return strcmp(pattern->name, syscall->name) == 0;
}

static bool add_matches(struct syscall_set *set, const struct pattern *pattern, unsigned abis)
{
	/* strace knows the numbers of x32, for which nothing is selected here. */
	bool matched = pattern->number >= FIRST_X32_NUMBER && pattern->number <= LAST_X32_NUMBER &&
		       (!abis || abis == (1U << ABI_COUNT) - 1);

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
			if (!pattern_matches(pattern, abi, number))
				continue;
			matched |= (!abis || (abis >> abi & 1)) &&
				   (pattern->number < 0 || syscall_by_row(abi, number));
			set->members[abi][number] |= abis >> abi & 1;
		}
	}
	return matched;
}

static bool add_regex(struct syscall_set *set, const char *source, unsigned abis)
{
	regex_t regex;
	int error = regcomp(&regex, source, REG_EXTENDED | REG_NOSUB);

	if (error) {
		char reason[256];

		regerror(error, &regex, reason, sizeof reason);
		die("regcomp: %s: %s", source, reason);
	}
	bool matched = add_matches(set, &(struct pattern){.number = -1, .regex = &regex}, abis);
	regfree(&regex);
	return matched;
}

/* Cuts "@64" and the like off WORD, and returns a bit for each ABI that it means. */
static unsigned take_abis(char *word)
{
	char *at = strchr(word, '@');

	if (!at)
		return ALL_ABIS;

	unsigned abis = 0;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		abis |= (unsigned)(strcmp(at + 1, abi_designator(abi)) == 0) << abi;
	if (!abis && strcmp(at + 1, "x32") != 0)
		die_usage("incorrect personality designator '%s' in qualification '%s'", at + 1,
			  word);
	*at = '\0';
	return abis;
}

static bool add_word(struct syscall_set *set, const char *text)
{
	bool optional = *text == '?';
	AUTO_FREE char *word = xstrdup(text + strspn(text, "?"));
	unsigned abis = take_abis(word);

	if (*word == '/')
		return add_regex(set, word + 1, abis) || optional;

	struct pattern pattern = {
		.all = strcmp(word, "all") == 0,
		.number = *word >= '0' && *word <= '9' ? parse_number(word, INT32_MAX) : -1,
		.name = word,
	};
	for (const struct named_bits *named = syscall_classes; named->name; named++) {
		if (strcmp(named->name, word) == 0)
			pattern.classes = named->bits;
	}
	return add_matches(set, &pattern, abis) || optional;
}

void syscall_set_parse(struct syscall_set *set, const char *text)
{
	const char *list = text;
	bool inverted = set_take_negation(&list);

	syscall_set_fill(set, false);
	if (!list[strspn(list, ", \t")])
		die("invalid system call '%s'", text);
	if (strcmp(list, "none") != 0) {
		AUTO_FREE char *words = xstrdup(list);

		for (char *rest = words, *word; (word = list_next_word(&rest));) {
			if (add_word(set, word))
				continue;
			advise("a name in lower case, a class such as %%file, or /REGEX");
			die("invalid system call '%s'", word);
		}
	}
	if (inverted)
		syscall_set_invert(set);
}

void syscall_set_add_taking(struct syscall_set *set, enum argument_role role)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned row = 0; row < SYSCALL_NUMBER_LIMIT; row++)
			set->members[abi][row] |=
				syscall_register_of(syscall_by_row(abi, row), role) >= 0;
	}
}

void syscall_set_add_having(struct syscall_set *set, enum call_attribute attribute)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned row = 0; row < SYSCALL_NUMBER_LIMIT; row++)
			set->members[abi][row] |= syscall_has(syscall_by_row(abi, row), attribute);
	}
}

void syscall_set_invert(struct syscall_set *set)
{
	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++)
			set->members[abi][number] ^= true;
	}
}

void syscall_set_fill(struct syscall_set *set, bool member)
{
	memset(set->members, member, sizeof set->members);
}

bool syscall_set_is_partial(const struct syscall_set *set)
{
	for (unsigned number = 0; number < SYSCALL_NUMBER_LIMIT; number++) {
		if (!set->members[arch_host()->native][number] &&
		    syscall_by_number(arch_host()->native, number))
			return true;
	}
	return false;
}
