/* Adds up events by their name and stack. Memory grows with the distinct ones only. */
#pragma once

#include "base/map.h"
#include "event/stack.h"
#include "filter/selection.h"

struct tallied_stack {
	const struct syscall *syscall;
	uint64_t number; /* Only if there is no syscall. */
	char *activity;  /* In place of those two: a marker's name, "[page fault]" or "[cpu]". */
	struct stack stack;

	/* A call that never returned counts too, with the wall time that it had taken. */
	uint64_t calls, errors, wall_ns, system_ns;

	size_t serial; /* Counts from 0, in the order of first appearance. */
	struct tallied_stack *next_with_hash;
	const struct frame *frames[];
};

/* Set the first two members, and zero the rest. */
struct stack_tally {
	const struct selection *selection;
	uint64_t overhead_ns; /* Taken off each call. */

	struct map by_hash;

	size_t count;
	uint64_t sample_period_ns;
	pid_t launcher; /* The command, until the first call. */
};

/* RUNNING is in the slot of the event's thread. */
void stack_tally_accept(struct stack_tally *tally, struct tallied_stack **running,
			const struct event *event);
/* Adds the name of its call or activity, escaped. */
void tallied_stack_name(struct buffer *text, const struct tallied_stack *entry);
/* Those that have calls, in no order. The caller frees the array. */
const struct tallied_stack **stack_tally_list(const struct stack_tally *tally, size_t *count);
void stack_tally_release(struct stack_tally *tally);
