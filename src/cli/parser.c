/* Reads the command line as getopt_long does, but lets strace's abbreviations come first. */
#include "base/diagnostics.h"
#include "cli/feature.h"
#include "cli/values.h"

#include "cli/misfits.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

_Noreturn void die_invalid(const struct given *given)
{
	die_usage("invalid %s argument: '%s'", given->option, given->value);
}

int64_t number_from(const struct given *given, int64_t minimum, int64_t maximum)
{
	int64_t number = parse_number(given->value, maximum);

	if (number < minimum) {
		advise("a whole number from %" PRId64 " to %" PRId64, minimum, maximum);
		die_invalid(given);
	}
	return number;
}

unsigned choice_from(const struct given *given, const struct named_bits *choices,
		     unsigned if_absent)
{
	int64_t choice = given->value ? named_bits_find(choices, given->value) : if_absent;

	if (choice < 0) {
		named_bits_advise(choices);
		die_invalid(given);
	}
	return (unsigned)choice;
}

/* Steps through a list of names that are split by spaces. */
static bool next_name(const char **list, struct bytes *name)
{
	if (!*list || !**list)
		return false;
	*name = (struct bytes){(const uint8_t *)*list, strcspn(*list, " ")};
	*list += name->length + strspn(*list + name->length, " ");
	return true;
}

static bool starts_with(struct bytes name, const char *prefix, size_t length)
{
	return name.length >= length && memcmp(name.data, prefix, length) == 0;
}

static void apply(struct settings *settings, const struct option_entry *entry,
		  const struct given *given)
{
	misfits_note(settings, entry, given);
	/* Scripts must see strace's own words for strace's options. */
	diagnostics_allow_advice(entry->flags & OUR_OWN || isatty(STDERR_FILENO));
	if (entry->apply)
		entry->apply(settings, given);
	else
		*(bool *)((char *)settings + entry->flag_offset) = true;
}

void options_apply_expression(struct settings *settings, const struct given *given)
{
	size_t length = strcspn(given->value, "=");
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		const char *list = entry->qualifiers;

		for (struct bytes name; given->value[length] && next_name(&list, &name);) {
			if (name.length == length && starts_with(name, given->value, length)) {
				apply(settings, entry,
				      &(struct given){"-e", given->value + length + 1, true});
				return;
			}
		}
	}

	AUTO_BUFFER struct buffer whole = {0};
	buffer_printf(&whole, "trace=%s", given->value);
	options_apply_expression(settings, &(struct given){"-e", buffer_string(&whole), false});
}

struct match {
	const struct option_entry *entry;
	struct bytes name;
	bool exact;
	bool ambiguous;
	struct buffer candidates;
};

static void match_names(struct match *match, const char *word, size_t length, bool our_own)
{
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		const char *list = entry->names;

		for (struct bytes name; next_name(&list, &name) && !match->exact;) {
			bool exact = name.length == length;

			if (!starts_with(name, word, length) ||
			    (!exact && !!(entry->flags & OUR_OWN) != our_own))
				continue;
			buffer_printf(&match->candidates, " '--%.*s'", (int)name.length, name.data);
			match->ambiguous = !exact && (match->ambiguous ||
						      (match->entry && match->entry != entry));
			match->exact = exact;
			if (exact || !match->entry) {
				match->entry = entry;
				match->name = name;
			}
		}
	}
}

/* Alone, --pid is strace's abbreviation of --pidns-translation, which takes no value. */
static bool names_pid(char **words)
{
	return strncmp(words[0], "--pid=", strlen("--pid=")) == 0 ||
	       (strcmp(words[0], "--pid") == 0 && words[1] && isdigit((unsigned char)*words[1]) &&
		!words[1][strspn(words[1], "0123456789, \n")]);
}

/* WORDS starts at the option. Returns how many of them it has used. */
static int parse_long(struct settings *settings, char **words)
{
	const char *word = words[0] + 2;
	size_t length = strcspn(word, "=");
	struct match match = {0};
	char option[64];

	if (names_pid(words))
		match_names(&match, "attach", strlen("attach"), false);
	else
		match_names(&match, word, length, false);
	if (!match.entry)
		match_names(&match, word, length, true);
	if (!match.entry)
		die_usage("unrecognized option '%s'", words[0]);
	if (match.ambiguous)
		die_usage("option '%s' is ambiguous; possibilities:%s", words[0],
			  buffer_string(&match.candidates));
	buffer_release(&match.candidates);
	snprintf(option, sizeof option, "--%.*s", (int)match.name.length, match.name.data);

	struct given given = {option, word[length] ? word + length + 1 : NULL, true};
	bool takes_next =
		!given.value && match.entry->value_name && !(match.entry->flags & VALUE_OPTIONAL);
	if (given.value && !match.entry->value_name)
		die_usage("option '%s' doesn't allow an argument", option);
	if (takes_next && !(given.value = words[1]))
		die_usage("option '%s' requires an argument", option);
	apply(settings, match.entry, &given);
	return 1 + takes_next;
}

static const struct option_entry *find_letter(char letter)
{
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (entry->letter == letter)
			return entry;
	}
	die_usage("invalid option -- '%c'", letter);
}

static int parse_cluster(struct settings *settings, char **words)
{
	for (const char *letter = words[0] + 1; *letter; letter++) {
		const struct option_entry *entry = find_letter(*letter);
		struct given given = {(char[]){'-', *letter, '\0'}, NULL, false};

		if (entry->value_name && !(entry->flags & VALUE_OPTIONAL)) {
			given.value = letter[1] ? letter + 1 : words[1];
			if (!given.value)
				die_usage("option requires an argument -- '%c'", *letter);
		}
		apply(settings, entry, &given);
		if (given.value)
			return letter[1] ? 1 : 2;
	}
	return 1;
}

void options_parse(struct settings *settings, int argc, char **argv)
{
	char **word = argv + (argc > 0);

	while (*word && (*word)[0] == '-' && (*word)[1]) {
		if (strcmp(*word, "--") == 0) {
			word++;
			break;
		}
		word += (*word)[1] == '-' ? parse_long(settings, word)
					  : parse_cluster(settings, word);
	}
	settings->command = word;
}
