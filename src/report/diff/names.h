/* The parts of file names that change from run to run. */
#pragma once

#include "report/diff/ledger.h"

/* Makes "/proc/N/fd/N" and "pipe:[N]" of the name that begins at START and fills the rest of TEXT.
 */
void name_drop_numbers(struct buffer *text, size_t start);

/* Not a device, a pipe or something that the kernel makes up as it is read. */
bool name_is_plain_file(const char *name);

struct creation {
	bool is_exclusive; /* It would have failed if the name had been taken. */
	bool is_private;
};

/* Notes the name as temporary, if it was made as those are. */
void name_note_creation(struct ledger *ledger, enum side side, const char *path,
			struct creation creation);

/* NAME with "*" for each pid and temporary name of RUN. False if it has none. */
bool name_pattern(const struct run_facts *run, const char *name, struct buffer *pattern);
