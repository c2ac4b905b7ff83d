/* Facts about the process that thread VIEWER knows by some id, perhaps in another namespace. */
#pragma once

#include "base/buffer.h"

#include <sys/types.h>

/* A PID of 0 is the viewer itself. */
pid_t pid_as_we_see_it(pid_t viewer, pid_t pid);
bool pid_name(pid_t viewer, pid_t pid, struct buffer *value);
bool pid_namespace_inode(pid_t viewer, pid_t pid, uint32_t clone_flag, struct buffer *value);

/* KEY is the line of /proc/PID/status for the kind of id: NSpid, NSpgid or NSsid. */
bool pid_in_our_namespace(pid_t viewer, const char *key, pid_t id, struct buffer *value);
