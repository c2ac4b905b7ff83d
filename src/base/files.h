/* Whole reads and writes. Those that return int give 0 or a negative errno value. */
#ifndef UTRACE_BASE_FILES_H
#define UTRACE_BASE_FILES_H

#include "base/buffer.h"

#include <sys/types.h>

void close_variable(const int *fd);
#define AUTO_CLOSE __attribute__((cleanup(close_variable)))

/* Spares the standard three too. KEPT may be -1. */
void close_all_but(int kept);

int write_all(int fd, const void *data, size_t length);
/* Returns how much was read, which is less than LENGTH only at the end of the file. */
ssize_t read_all(int fd, void *data, size_t length);

/* These replace the buffer's contents. */
int read_file(const char *path, struct buffer *contents);
int read_proc_file(pid_t tid, const char *name, struct buffer *contents);
int read_proc_link(pid_t tid, const char *name, struct buffer *target);

/* The text after "KEY:" and its blanks in a file like /proc/TID/status, or NULL. */
const char *proc_field(struct buffer *contents, const char *key);

#endif
