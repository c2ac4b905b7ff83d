/*
 * How much memory the files of a traced program may cost us. Holes and compression let a small file
 * claim tables of any size, and a program can load any number of files.
 */
#ifndef UTRACE_SYMBOLS_ALLOWANCE_H
#define UTRACE_SYMBOLS_ALLOWANCE_H

#include <stdbool.h>
#include <stdint.h>

struct allowance {
	uint64_t limit, taken;
};

/* In proportion to what the file really stores. */
struct allowance allowance_for_file(int fd);
struct allowance allowance_for_bytes(uint64_t stored);

/* Fails if SIZE is more than this file has left, or than all files together have. */
bool allowance_take(struct allowance *allowance, uint64_t size);
bool allowance_covers(const struct allowance *allowance, uint64_t size);
/* Gives back all that was taken. */
void allowance_release(struct allowance *allowance);

#endif
