/* What a socket is bound and connected to, from the kernel's sock_diag. */
#ifndef UTRACE_FACTS_SOCKET_ENDS_H
#define UTRACE_FACTS_SOCKET_ENDS_H

#include "base/buffer.h"

#include <sys/types.h>

/* The value of FACT_SOCKET_ENDS. */
bool socket_ends(pid_t tid, int fd, struct buffer *value);

#endif
