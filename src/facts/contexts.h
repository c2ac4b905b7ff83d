/* SELinux contexts, as event/source.h describes them. Each lookup replaces VALUE's contents. */
#pragma once

#include "abi/abi.h"
#include "base/buffer.h"

#include <stdbool.h>
#include <sys/types.h>

bool contexts_are_enforced(void);
/* From now on, a file's context comes with the policy's. False if there is no policy to read. */
bool contexts_load_policy(void);

bool context_of_thread(pid_t tid, struct buffer *value);
bool context_of_descriptor(pid_t tid, int fd, struct buffer *value);
bool context_of_path(pid_t tid, int directory, remote_ptr path, struct buffer *value);
