/*
 * Which failures probably mattered.
 *
 * Most failures are a search, or a look whether something is there. One stands out if its error is
 * an unusual one, if its cause could be checked, or if the process has named its file on stderr.
 * Each process keeps its latest, and they are judged if it ends badly.
 */
#pragma once

#include "base/name_table.h"
#include "report/overview/processes.h"

/* All zero to begin with. */
struct failures {
	struct incident **incidents; /* The likeliest first. */
	size_t incident_count, incident_capacity;
	uint64_t incidents_left_out, last_serial;
	struct name_table unusual; /* Whether or not a process died of them. */
};

/* SUBJECT is a path or an address, or NULL. */
void failures_note(struct failures *failures, struct process *process, const struct event *exit,
		   int error, const char *subject);
/* Whether a file was not there, a few calls ago at most. It counts this call. */
bool failures_is_searching(struct process *process);
/* A search for a file of that name has ended well. */
void failures_note_found(struct process *process, const char *path);
/* It goes on to other work, so an earlier child's failure is not what ends it. */
void failures_note_birth(struct process *parent);
void failures_note_message(struct process *process, const struct event *entry, uint32_t limit);
/* It runs another program now. */
void failures_forget(struct process *process);
void failures_end_process(struct failures *failures, struct process *process, bool is_selected);

void failures_write(struct fields out, struct failures *failures, bool is_full);
void failures_release(struct failures *failures);
