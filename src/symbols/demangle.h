/* C++ and Rust names as people write them. */
#pragma once

#include "base/buffer.h"

/* All zero to begin with. */
struct demangler {
	bool running;
	int fd;
};

void demangler_release(struct demangler *demangler);

/* Adds the readable form of NAME to TEXT. False if it is not mangled or cannot be read. */
bool demangle(struct demangler *demangler, const char *name, struct buffer *text);
