/*
 * The tree of processes.
 *
 * One that has ended, with all below it, is folded into a sibling that ran the same command and
 * ended in the same way. So memory grows with the distinct commands, and not with their number.
 */
#pragma once

#include "emit/fields.h"
#include "event/event.h"

struct ending {
	enum event_kind kind; /* EVENT_ATTACHED while it runs. */
	int code;             /* The status, or the signal. */
};

struct process {
	pid_t pid;
	struct buffer command; /* Each argument ends in a NUL. */
	bool is_copy;          /* Of its parent: it has run no program. */
	bool is_command_cut, commands_differ;
	struct ending ending;
	uint64_t count, started_ns, wall_ns, cpu_ns;
	bool lacks_cpu;
	size_t thread_count, living_children;
	struct process *parent, *first_child, *next;
	struct process_story *story; /* failures.h's, while it lives. */
};

struct process_tree {
	struct process root; /* It stands for utrace. */
	size_t count;
	uint64_t left_out;
};

static inline bool ending_is_bad(struct ending ending)
{
	return ending.kind == EVENT_KILLED || (ending.kind == EVENT_EXITED && ending.code);
}

/* PARENT may be NULL. */
struct process *process_begin(struct process_tree *tree, struct process *parent,
			      const struct event *attached);
/* Replaces COMMAND with that of an execve's entry. Returns false if some of it is cut. */
bool process_read_command(const struct event *entry, uint32_t limit, struct buffer *command);
/* Without its folder. */
const char *process_name(const struct process *process);
/* After its last thread. It may be freed. */
void process_end(struct process_tree *tree, struct process *process, uint64_t now_ns);

void describe_ending(struct fields out, const char *label, struct ending ending);
void processes_write(struct fields out, struct process_tree *tree, bool is_full);
void processes_release(struct process_tree *tree);
