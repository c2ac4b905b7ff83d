/*
 * Whether a program can start a process, going by what it and its libraries import.
 *
 * Only the C library and its close kin are trusted to start none unless they are asked to. Whatever
 * cannot be looked into counts as able: a script, a static program, code that is made at run time.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* Looks at the executable alone, which is enough for most. */
bool program_may_start_process(const char *path);
/* Looks at all the code that is mapped. */
bool process_may_start_process(pid_t tid);
