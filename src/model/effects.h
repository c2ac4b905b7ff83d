/*
 * What each call does to files, descriptors and connections, worked out once for all the reports.
 *
 * The dispatcher passes every call through here ahead of the sinks, whether or not it is selected,
 * and a sink finds the result in its event's thread. Nothing is asked of a source that a recording
 * would not hold, so a replay comes to the same.
 */
#pragma once

#include "event/event.h"
#include "event/sink.h"
#include "model/descriptors.h"

#define MAX_NAMES_OF_CALL 2
#define UNKNOWN_ADDRESS "(unknown)"

/* What a call has done on a connection. It has none if both addresses are NULL. */
struct connection_news {
	const char *remote; /* A client's has no port. */
	const char *served; /* The local address, on a server's side. */
	bool is_datagram;
	bool is_new; /* A connect, or an accept. */
	int error;
	uint64_t connect_ns, reply_ns; /* 0 unless that is over now. */
	uint64_t bytes_read, bytes_written;
};

struct call_effects {
	struct descriptor_table *descriptors;
	uint64_t flags;              /* Of an open or a clone. */
	struct buffer address;       /* That it names or gives; or empty. */
	bool may_open;               /* It can make descriptors. */
	bool has_adopted_socket;     /* At the entry: its source has been asked for the ends. */
	void *origin;                /* For them. A sink sets it at the entry. */
	struct connection_news news; /* At the exit. */

	/* The model's own. */
	bool has_names, found_no_file;
	size_t name_count;
	struct buffer names[MAX_NAMES_OF_CALL];
	struct open_file *file, *from; /* Argument 0, and the source of a sendfile or the like. */
	struct buffer cause;
};

/* What only a live run can find out, by looking at the machine. */
struct inspector {
	bool (*is_missing)(const struct inspector *inspector, pid_t tid, const char *path);
	/* Adds nothing unless it has checked the cause. */
	void (*explain)(struct inspector *inspector, const struct event *exit,
			struct buffer *cause);
};

struct model {
	unsigned needs;              /* enum sink_need */
	struct inspector *inspector; /* NULL in a replay. */
	const struct map *threads;
	struct buffer passed_files; /* Sent with SCM_RIGHTS, and not received yet. */
};

void model_release(struct model *model);
/* OWNER is the thread that submits the operations which the new effects are for, or NULL. */
struct call_effects *effects_new(struct model *model, const struct event *event,
				 const struct traced_thread *owner);
void effects_free(struct call_effects *effects);
void effects_enter(struct model *model, const struct event *entry);
/* CALL is the exit's, and gets its circumstances. */
void effects_leave(struct model *model, const struct event *exit, struct call *call);

/* The whole name of one of the call's files, or NULL. They are worked out at the first question. */
const char *effects_name(const struct event *event, size_t index);
/* The file that it opens, makes or acts on. */
const char *effects_last_name(const struct event *event);

static inline bool call_is_creating(const struct call *call, const struct call_effects *effects)
{
	const uint64_t o_creat = 0x40;

	return call_has(call, CALL_CREATES) ||
	       (call_has(call, CALL_OPENS) && effects->flags & o_creat);
}
