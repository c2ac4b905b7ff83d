/* From the words on the command line to what execve needs. */
#pragma once

#include "cli/settings.h"

/* Fills in settings->run.command. Ends the program if it or its user cannot be found. */
void command_prepare(struct settings *settings);
