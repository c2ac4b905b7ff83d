#include "cli/misfits.h"

#include "base/diagnostics.h"
#include "base/memory.h"

#include <stdio.h>

void misfits_note(struct settings *settings, const struct option_entry *entry,
		  const struct given *given)
{
	for (size_t i = 0; i < settings->noted_count; i++) {
		if (settings->noted[i].entry == entry)
			return;
	}
	/* It is noted as the option that it stands for. */
	if (entry->letter == 'e')
		return;
	settings->noted = array_grow(settings->noted, settings->noted_count,
				     &settings->noted_capacity, sizeof *settings->noted);

	struct noted_option *noted = &settings->noted[settings->noted_count++];
	noted->entry = entry;
	if (strcmp(given->option, "-e") == 0)
		snprintf(noted->spelling, sizeof noted->spelling, "-e %.*s",
			 (int)strcspn(entry->qualifiers, " "), entry->qualifiers);
	else
		snprintf(noted->spelling, sizeof noted->spelling, "%s", given->option);
}

static bool is_listed(const struct option_entry *entry, const char *list)
{
	char word[64];

	if (entry->names)
		snprintf(word, sizeof word, " %.*s ", (int)strcspn(entry->names, " "),
			 entry->names);
	else
		snprintf(word, sizeof word, " %c ", entry->letter);
	return strstr(list, word);
}

void misfits_refuse_all_but(const struct settings *settings, const char *list, const char *option)
{
	for (size_t i = 0; i < settings->noted_count; i++) {
		if (!is_listed(settings->noted[i].entry, list))
			die_usage("%s cannot be used with %s", settings->noted[i].spelling, option);
	}
}

void misfits_refuse(const struct settings *settings, const char *list, const char *option)
{
	for (size_t i = 0; i < settings->noted_count; i++) {
		if (is_listed(settings->noted[i].entry, list))
			die_usage("%s cannot be used with %s", settings->noted[i].spelling, option);
	}
}

void misfits_warn(const struct settings *settings, const char *list, const char *condition)
{
	for (size_t i = 0; i < settings->noted_count; i++) {
		if (is_listed(settings->noted[i].entry, list))
			say("%s has no effect %s", settings->noted[i].spelling, condition);
	}
}
