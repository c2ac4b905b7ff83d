/* Making calls in another thread's namespace. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* LINK is "ns/net" or "ns/ipc". False, with no call of WORK, if we may not enter it. */
bool proc_work_in_namespace(pid_t tid, const char *link, void (*work)(void *), void *context);
