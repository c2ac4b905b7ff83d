/* Which events the user asked for. The tracer and replay ask the same questions. */
#pragma once

#include "base/moment.h"
#include "base/name_table.h"
#include "event/event.h"
#include "filter/number_set.h"
#include "filter/path_globs.h"
#include "filter/syscall_set.h"

enum call_status {
	STATUS_SUCCESSFUL = 1 << 0,
	STATUS_FAILED = 1 << 1,
	STATUS_UNFINISHED = 1 << 2,
	STATUS_UNAVAILABLE = 1 << 3,
	STATUS_DETACHED = 1 << 4,
	STATUS_ANY = (1 << 5) - 1,
};

struct selection {
	struct syscall_set calls;
	struct number_set signals;
	unsigned statuses;        /* enum call_status */
	struct number_set errors; /* If given, a call must fail with one of these. */
	bool errors_given;
	uint64_t min_wall_ns;
	/* Whoever makes events detaches after this long. 0 for never. */
	uint64_t duration_ns;
	struct moment since; /* What ends before it is left out. */
	struct moment until; /* For a replay. */
	/* If there are any, a thread or its process must have one of these ids or names. */
	const char **only;
	size_t only_count;
	bool is_searched; /* By --grep, which needs whole calls. */

	/* If any is in use, a call must act on one of these. */
	struct number_set descriptors;
	bool descriptors_given;
	char **paths;
	size_t path_count, path_capacity;
	struct path_globs globs;
	/* What links and sockets that match have led to. NULL if an entry must decide alone. */
	struct name_table *link_targets;

	/* A set of kinds. If it has any, futex calls that do not wait are left out too. */
	unsigned hidden_locks;
	bool restarts_need_lock; /* restart_syscall is selected only for the sake of futex waits. */

	/* None of these is selected at first. */
	const char **markers; /* Globs. */
	size_t marker_count;
	bool minor_faults, major_faults;
	bool samples;
};

/* Selects everything. */
void selection_init(struct selection *selection);
void selection_release(struct selection *selection);

void selection_add_path(struct selection *selection, const char *path);

/* Asked by whoever makes events: a call that is not wanted on entry has no events at all. */
bool selection_wants_entry(const struct selection *selection, const struct event *entry);

/* Whether such an entry is an open that is wanted only if it leads to a file that matches. */
bool selection_awaits_file(const struct selection *selection, const struct event *entry);
/* For the exit of that open. */
bool selection_wants_opened_file(const struct selection *selection, const struct event *exit);
/* For a call that is wanted: so are, from now on, the calls on the descriptor that it leads to. */
void selection_follow_link(const struct selection *selection, const struct event *event);

/* Asked by the dispatcher, of every event. */
bool selection_wants(const struct selection *selection, const struct event *event);
/* The part of that which is about a call that has ended. */
bool selection_wants_outcome(const struct selection *selection, const struct call *call);

/* Whether a sink must hold a call back until its outcome is known. */
static inline bool selection_depends_on_outcome(const struct selection *selection)
{
	return (selection->statuses & STATUS_ANY) != STATUS_ANY || selection->errors_given ||
	       selection->min_wall_ns || selection->since.kind || selection->is_searched;
}

/* How long after its start a run with --until or --duration is over. */
static inline uint64_t selection_end_offset(const struct selection *selection,
					    uint64_t start_realtime_ns)
{
	return selection->until.kind ? moment_offset(selection->until, start_realtime_ns)
				     : moment_offset(selection->since, start_realtime_ns) +
					       selection->duration_ns;
}

static inline bool selection_wants_signal(const struct selection *selection, int signal)
{
	return number_set_has(&selection->signals, (uint32_t)signal);
}
