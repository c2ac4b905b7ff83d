/* The files that a call acts on, by their whole names. */
#pragma once

#include "event/event.h"

struct file_visitor {
	/* FD is -1 for a file that is given by name. Returning true ends the visit. */
	bool (*file)(struct file_visitor *visitor, struct bytes path, int fd);
	bool only_names;
};

/*
 * A relative name is put after its directory, if that is known. "." and ".." are worked out as
 * text: following links could block, and a replay has no files. A Unix socket's
 * path counts as a name. True if the visitor ended the
 * visit.
 */
bool call_visit_files(const struct event *entry, struct file_visitor *visitor);

/* Without any " (deleted)". Valid until the source's next answer. */
bool descriptor_path(struct source *source, int fd, struct bytes *path);
/* Adds the same to NAME, or for a socket or a device what FD_DETAILS show of it. */
void descriptor_describe(struct source *source, int fd, struct bytes path, unsigned fd_details,
			 struct buffer *name);
