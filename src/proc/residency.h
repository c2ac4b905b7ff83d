/* Which pages of a process can be read without a page fault that waits for a file. */
#pragma once

#include "abi/abi.h"

#include <stddef.h>
#include <sys/types.h>

/* How much of the range's start is in memory or in swap; all of it if that is not known. */
size_t resident_length(pid_t tid, remote_ptr address, size_t length);

/* The device of a file that may have a server, if a read of the range would need it; else 0. */
dev_t residency_server_needed(pid_t tid, remote_ptr address, size_t length);

/* The thread has ended or runs another program. For 0, forgets all, and closes what is open. */
void residency_forget(pid_t tid);
