/* Lets the kernel judge whether a process could open a file that it has led us to. */
#pragma once

#include <sys/types.h>

/*
 * Calls OPEN_FILE with no more right to files than the user of thread TID has, or than anyone has
 * if that thread is gone. Returns the fd that it returns, or -1.
 */
int open_with_rights_of(pid_t tid, int (*open_file)(const void *context), const void *context);
