/* Questions to the kernel about the sockets in a thread's network namespace. */
#pragma once

#include <linux/netlink.h>
#include <stdbool.h>
#include <sys/types.h>

/* Calls TAKE with each answer, until that returns true. False if it never does. */
bool sock_diag_ask(pid_t tid, const struct nlmsghdr *request,
		   bool (*take)(void *context, const struct nlmsghdr *answer), void *context);
