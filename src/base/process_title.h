/* The name and the command line that ps and pkill see. */
#pragma once

/* Returns a copy of ARGV, which must be used from then on. */
char **process_title_prepare(int argc, char **argv);
void process_title_set(const char *title);
