/*
 * Options that would do nothing in the company of another.
 *
 * A list here holds the first long name of each option, or its letter if it has none, with a space
 * before and after each.
 */
#pragma once

#include "cli/option.h"

void misfits_note(struct settings *settings, const struct option_entry *entry,
		  const struct given *given);

/* Ends the program if an option that is not in LIST was given along with OPTION. */
void misfits_refuse_all_but(const struct settings *settings, const char *list, const char *option);
/* Says of each option in LIST that it has no effect on that CONDITION. */
void misfits_refuse(const struct settings *settings, const char *list, const char *option);
void misfits_warn(const struct settings *settings, const char *list, const char *condition);
