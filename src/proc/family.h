/* Which process is whose child. */
#pragma once

#include "proc/entry.h"

struct relative {
	pid_t pid, parent, group, session;
	bool is_zombie; /* With all its threads. */
	bool is_kernel_thread;
	char name[16];
};

/* False if it is gone. */
bool proc_read_relative(pid_t pid, struct relative *relative);
/* These end in a pid of 0, and are to be freed. */
struct relative *proc_list_relatives(void);
/* Those that live, each after its parent. Without utrace itself and its own. */
pid_t *proc_list_descendants(pid_t pid);
