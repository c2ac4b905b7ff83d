/* The address space of each traced thread. Threads share one, and only a few hold an fd. */
#pragma once

#include "symbols/maps/address_space.h"

#define ACTIVE_PROCESS_LIMIT 12

struct process;

/* All zero is an empty table. */
struct process_table {
	struct module_set modules;
	struct map by_tid, by_pid;
	struct process *active[ACTIVE_PROCESS_LIMIT]; /* Those that may hold an fd. */
	size_t next_to_rest;
};

void process_table_release(struct process_table *table);

/* The address space of the stopped thread TID, with a visit begun. */
struct address_space *process_table_visit(struct process_table *table, pid_t tid,
					  struct source *memory);

/* Thread TID has ended, been detached or called execve. */
void process_table_forget(struct process_table *table, pid_t tid);
