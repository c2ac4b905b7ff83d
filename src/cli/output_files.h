/*
 * Opening the files that options write to, so that none destroys what the user needs.
 *
 * A forgotten file name makes the program's name take its place. So an output may not be an
 * executable, an input of the run, or another output. All of these end the program on a refusal.
 */
#pragma once

#include <stdbool.h>

enum output_manner {
	OUTPUT_REPLACES,
	OUTPUT_APPENDS,
	OUTPUT_IS_RECORDING, /* Binary and private. */
};

/* Keeps outputs off the file NAME, if there is one. WHAT says what it is. "-" is stdin. */
void output_files_protect(const char *name, const char *what);

/* Returns a descriptor, or -1 with errno set. For a NULL NAME, it is a copy of stdout. */
int output_files_open(const char *option, const char *name, enum output_manner manner);

bool is_same_file(int a, int b);
