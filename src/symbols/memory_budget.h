/*
 * How much memory the files of a traced program may cost us. Holes and compression let a small file
 * claim tables of any size, and a program can load any number of files.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct memory_budget {
	uint64_t limit, taken;
};

/* In proportion to what the file really stores. */
struct memory_budget memory_budget_for_file(int fd);
struct memory_budget memory_budget_for_bytes(uint64_t stored);

/* Fails if SIZE is more than this file has left, or than all files together have. */
bool memory_budget_take(struct memory_budget *budget, uint64_t size);
bool memory_budget_covers(const struct memory_budget *budget, uint64_t size);
/* Gives back all that was taken. */
void memory_budget_release(struct memory_budget *budget);
