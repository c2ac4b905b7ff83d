/* Follows pointers from variables, a level at a time, to the locks that hold a word. */
#pragma once

#include "locks/names/object.h"

#define CANDIDATE_LIMIT 32

/* A variable that a search starts at. */
struct root {
	struct debug_info *info;
	struct loaded_file file;
	struct global *global; /* One of these two. */
	const struct local *local;
	size_t frame;    /* Of the local. */
	bool is_holders; /* The frame is not the waiter's. */
};

struct reached {
	struct root root;
	struct object object;
};

struct candidate {
	struct root root;
	struct object lock;
	enum fit fit;
	const char *member; /* The lock's name in its struct; NULL if the pointer is to the lock. */
	bool is_by_size;    /* Only the size of its block says that the pointer is to an array. */
};

/* Zero but for `sought` to begin with. */
struct reach {
	struct lock_search *sought;
	struct reached *queue;
	size_t count, capacity, done;
	struct map seen;
	struct candidate candidates[CANDIDATE_LIMIT]; /* In the order of their roots. */
	size_t candidate_count;
};

void reach_release(struct reach *reach);

void reach_add(struct reach *reach, const struct root *root, struct object object);

/* Follows one more pointer on every path, and replaces the candidates. False if none was left. */
bool reach_further(struct reach *reach);
