#include "cli/completion.h"

#include "abi/names.h"
#include "base/memory.h"
#include "cli/option.h"
#include "proc/threads.h"

#include "arch/arch.h"
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Where a word of the command line leaves off. */
struct position {
	const struct option_entry *option; /* Whose value it is or ends in; NULL if none. */
	const char *value;                 /* NULL if the value is the next word. */
};

static bool has_word(const char *list, const char *word, size_t length)
{
	for (; list && *list; list += strspn(list, " ")) {
		size_t own_length = strcspn(list, " ");

		if (own_length == length && memcmp(list, word, length) == 0)
			return true;
		list += own_length;
	}
	return false;
}

static bool is_one_of(const struct option_entry *option, const char *names)
{
	return option->names && has_word(names, option->names, strcspn(option->names, " "));
}

static bool needs_value(const struct option_entry *option)
{
	return option->value_name && !(option->flags & VALUE_OPTIONAL);
}

static struct position position_in_long(const char *name)
{
	size_t length = strcspn(name, "=");
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (has_word(entry->names, name, length) && (name[length] || needs_value(entry)))
			return (struct position){entry, name[length] ? name + length + 1 : NULL};
	}
	return (struct position){0};
}

static struct position position_in(const char *word)
{
	if (word[1] == '-')
		return position_in_long(word + 2);
	for (const char *letter = word + 1; *letter; letter++) {
		struct option_walk walk = {0};

		for (const struct option_entry *entry; (entry = option_next(&walk));) {
			if (entry->letter == *letter && needs_value(entry))
				return (struct position){entry, letter[1] ? letter + 1 : NULL};
		}
	}
	return (struct position){0};
}

static void offer(const char *typed, const char *candidate, const char *description)
{
	if (strncmp(candidate, typed, strlen(typed)) != 0)
		return;
	fputs(candidate, stdout);
	if (description)
		printf("\t%.*s", (int)strcspn(description, "\n"), description);
	putchar('\n');
}

static void offer_name(const char *typed, const char *before, const char *names, const char *after,
		       const char *description)
{
	char candidate[64];

	snprintf(candidate, sizeof candidate, "%s%.*s%s", before, (int)strcspn(names, " "), names,
		 after);
	offer(typed, candidate, description);
}

static void offer_options(const char *typed)
{
	struct option_walk walk = {0};

	puts("words 0");
	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (entry->letter && entry->help)
			offer(typed, (char[]){'-', entry->letter, '\0'}, entry->help);
		if (entry->names && entry->help)
			offer_name(typed, "--", entry->names, needs_value(entry) ? "=" : "",
				   entry->help);
	}
}

static void offer_qualifiers(const char *typed)
{
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (entry->qualifiers && entry->help)
			offer_name(typed, "", entry->qualifiers, "=", entry->help);
	}
}

static void offer_calls(const char *typed)
{
	for (const struct named_bits *set = syscall_classes; set->name; set++) {
		if (*set->name == '%')
			offer(typed, set->name, NULL);
	}
	for (unsigned row = 0; row < SYSCALL_NUMBER_LIMIT; row++) {
		const struct syscall *syscall = syscall_by_row(arch_host()->native, row);

		if (syscall)
			offer(typed, syscall->name, NULL);
	}
}

static void offer_names(const char *typed, const char *(*name_of)(uint64_t), uint64_t last)
{
	for (uint64_t number = 1; number <= last; number++) {
		if (name_of(number))
			offer(typed, name_of(number), NULL);
	}
}

/* Those that could be attached to. */
static void offer_pids(const char *typed)
{
	AUTO_BUFFER struct buffer name = {0};
	AUTO_FREE pid_t *pids = proc_list_processes();
	struct stat folder;
	char digits[16];

	for (const pid_t *pid = pids; *pid; pid++) {
		if (*pid == getpid() || proc_stat(*pid, "", &folder) < 0 ||
		    (geteuid() != 0 && folder.st_uid != geteuid()) ||
		    proc_read_link(*pid, "exe", &name) < 0 || proc_read(*pid, "comm", &name) < 0)
			continue;
		/* The process has chosen its name, which a terminal will show. */
		for (size_t i = 0; i + 1 < name.length; i++) {
			if (name.data[i] < ' ' || name.data[i] > '~')
				name.data[i] = '?';
		}
		snprintf(digits, sizeof digits, "%d", *pid);
		offer(typed, digits, buffer_string(&name));
	}
}

static const struct option_entry *take_qualifier(const char **value)
{
	size_t length = strcspn(*value, "=");
	struct option_walk walk = {0};

	for (const struct option_entry *entry; (*value)[length] && (entry = option_next(&walk));) {
		if (has_word(entry->qualifiers, *value, length)) {
			*value += length + 1;
			return entry;
		}
	}
	return NULL;
}

static void complete_value(const char *word, const struct option_entry *option, const char *value)
{
	const struct option_entry *qualifier =
		option->letter == 'e' ? take_qualifier(&value) : NULL;
	const char *kind = option->value_name ? option->value_name : "";

	if (strstr(kind, "FILE") || strstr(kind, "PATH") || is_one_of(option, "diff path-glob")) {
		printf("files %td\n", value - word);
		return;
	}
	if (option->letter == 'u') {
		printf("users %td\n", value - word);
		return;
	}

	const char *comma = strrchr(value, ',');
	const char *typed = comma ? comma + 1 : value + strspn(value, "!");

	printf("words %td\n", typed - word);
	if (qualifier)
		option = qualifier;
	else if (option->letter == 'e' && typed == value)
		offer_qualifiers(typed);
	if (option->letter == 'e' || is_one_of(option, "trace abbrev verbose raw inject fault"))
		offer_calls(typed);
	else if (is_one_of(option, "signals"))
		offer_names(typed, signal_name, SIGNAL_MAX);
	else if (is_one_of(option, "errno"))
		offer_names(typed, errno_name, ERRNO_MAX);
	else if (option->letter == 'p')
		offer_pids(typed);
}

void print_completions(char **words)
{
	const struct option_entry *awaits_value = NULL;

	for (char **word = words; *word; word++) {
		bool is_last = !word[1];

		if (awaits_value) {
			if (is_last)
				complete_value(*word, awaits_value, *word);
			awaits_value = NULL;
		} else if (**word != '-' || (!is_last && strcmp(*word, "--") == 0)) {
			printf("command %td\n", word - words + (**word == '-'));
			return;
		} else {
			struct position position = position_in(*word);

			if (!is_last)
				awaits_value = position.value ? NULL : position.option;
			else if (position.value)
				complete_value(*word, position.option, position.value);
			else
				offer_options(*word);
		}
	}
}
