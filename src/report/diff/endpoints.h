/* Picks the socket addresses out of whatever a decoder emits. */
#pragma once

#include "base/buffer.h"

struct endpoint_listener {
	/* HOST is "127.0.0.1", "[::1]", or with a PORT of -1, a path or "@name". */
	void (*hear)(struct endpoint_listener *listener, const char *host, int port);
};

struct emitter *endpoint_emitter_new(struct endpoint_listener *listener);
