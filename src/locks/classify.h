/* The kind of a wait, from the functions on its stack and the memory around its word. */
#pragma once

#include "base/map.h"
#include "locks/evidence.h"

/* All zero to begin with. */
struct classifier {
	struct map roles;
	size_t python_thread_index;
};

struct verdict {
	struct sighting lock;
	bool is_bare; /* Nothing has claimed the word, so its type may still tell. */
	const struct frame *raw_caller;      /* If so, the program's frame that led to syscall(). */
	bool may_be_monitor, may_be_pythons; /* For their runtimes to tell. */
	const char *site;                    /* Lasts as long as the classifier. May be NULL. */
};

struct verdict classify(struct classifier *classifier, const struct evidence *evidence,
			const struct stack *stack);

void classifier_release(struct classifier *classifier);
