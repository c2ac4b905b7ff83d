/* The name and the command line that ps and pkill see. */
#ifndef UTRACE_BASE_PROCESS_TITLE_H
#define UTRACE_BASE_PROCESS_TITLE_H

/* Returns a copy of ARGV, which must be used from then on. */
char **process_title_prepare(int argc, char **argv);
void process_title_set(const char *title);

#endif
