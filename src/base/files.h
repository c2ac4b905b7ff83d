/* Whole reads and writes. Those that return int give 0 or a negative errno value. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

void close_variable(const int *fd);
#define AUTO_CLOSE __attribute__((cleanup(close_variable)))

/* What follows the last slash. C libraries disagree about basename. */
static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int write_all(int fd, const void *data, size_t length);
/* Returns how much was read, which is less than LENGTH only at the end of the file. */
ssize_t read_all(int fd, void *data, size_t length);

/* Replaces the buffer's contents. */
int read_file(const char *path, struct buffer *contents);
int read_file_at(int folder, const char *path, struct buffer *contents);
