/* Opening the files that options name. These end the program if they cannot. */
#pragma once

#include "cli/settings.h"

struct destination {
	struct output output;
	pid_t reader; /* The command of -o '|COMMAND', or 0. */
};

/* Keeps our files off descriptors 0 to 2, while the command still finds closed ones closed. */
void reserve_standard_descriptors(void);

void destination_open(struct destination *destination, const struct settings *settings);
/* Waits for the reader, if there is one. */
void destination_close(struct destination *destination);

/* "-" is stdout, and NULL gives an output without a name. */
struct output open_report(const char *option, const char *name);
/* "-" is stdout. */
int open_recording_for_writing(const char *name);
/* "-" is stdin. */
int open_recording_for_reading(const char *name);
