#include "cli/option.h"

#include "config.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#define HELP_COLUMN 32
#define STRACE_VERSION "7.2"

static const char examples[] =
	"Trace the system calls and signals of a program.\n"
	"\n"
	"Examples:\n"
	"  utrace -k -e futex ./prog     each futex call, with its stack\n"
	"  utrace -c -p PID              count a running process's calls until Ctrl-C\n"
	"  utrace -f -o log make -j2     trace a whole build into a file\n"
	"  utrace --overview make        why it failed, and what it ran and touched\n"
	"  utrace --hang -p PID          what each thread waits for, and any deadlock\n"
	"  utrace -c --locks ./prog      which locks are waited for, and who holds them\n"
	"  utrace -f --record=run ./prog keep a run...\n"
	"  utrace --replay=run --slowest ...and ask about it later\n";

static void print_option(const struct option_entry *entry)
{
	AUTO_BUFFER struct buffer line = {0};

	if (entry->letter)
		buffer_printf(&line, "  -%c%s", entry->letter, entry->names ? ", " : "");
	else
		buffer_add_text(&line, "      ");
	if (entry->names)
		buffer_printf(&line, "--%.*s", (int)strcspn(entry->names, " "), entry->names);
	if (entry->flags & VALUE_OPTIONAL)
		buffer_printf(&line, "[=%s]", entry->value_name);
	else if (entry->value_name)
		buffer_printf(&line, "%c%s", entry->names ? '=' : ' ', entry->value_name);

	bool fits = line.length < HELP_COLUMN - 1;
	printf("%s%s%*s", buffer_string(&line), fits ? "" : "\n",
	       HELP_COLUMN - (fits ? (int)line.length : 0), "");
	for (const char *text = entry->help; *text; text++) {
		putchar(*text);
		if (*text == '\n')
			printf("%*s", HELP_COLUMN, "");
	}
	putchar('\n');
}

static _Noreturn void finish(void)
{
	exit(fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE);
}

void print_help(UNUSED struct settings *settings, UNUSED const struct given *given)
{
	const char *name = program_invocation_short_name;
	struct option_walk walk = {0};

	printf("Usage: %s [OPTION]... PROG [ARGS]\n"
	       "   or: %s [OPTION]... -p PID\n"
	       "   or: %s [OPTION]... --replay=FILE\n%s",
	       name, name, name, examples);
	for (const struct option_entry *entry; (entry = option_next(&walk));) {
		if (option_is_heading(entry))
			printf("\n%s:\n", entry->help);
		else if (entry->help)
			print_option(entry);
	}
	finish();
}

void print_version(UNUSED struct settings *settings, UNUSED const struct given *given)
{
	/* Scripts read this line to learn which options they can use. */
	if (strcmp(program_invocation_short_name, "strace") == 0)
		puts("strace -- version " STRACE_VERSION "\n"
		     "This is utrace " PACKAGE_VERSION ", which stands in for it.");
	else
		puts("utrace -- version " PACKAGE_VERSION "\n"
		     "A replacement for strace " STRACE_VERSION ".");
	finish();
}
