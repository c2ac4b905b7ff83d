/* How large rings may be. All of them together must fit in the memory that we may lock. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* In pages. */
struct perf_budget {
	size_t total;
	size_t fixed;         /* Held by rings that keep their size. */
	size_t largest_fixed; /* The most that one of those asks for. */
	size_t elastic_stream_count;
};

/* What this process may lock, if the user has no other rings. */
size_t perf_budget_total(void);

/*
 * These give the most that one ring should take, with so many THREADS. One that keeps its size
 * must leave room for threads to come; an elastic one will shrink for them.
 */
size_t perf_budget_fixed_share(const struct perf_budget *budget, size_t threads, size_t wanted);
size_t perf_budget_elastic_share(const struct perf_budget *budget, size_t threads);

/* How many bytes of a stack to copy, for a ring of PAGES that should hold COUNT copies. */
uint32_t perf_budget_stack_size(size_t pages, size_t count);
