/* Asks an event's source all that a replay might, with the decoders at their most curious. */
#pragma once

#include "decode/decode.h"
#include "filter/number_set.h"

struct inquiry {
	struct decode_options options;
	const struct number_set *dumped_reads, *dumped_writes;
};

/* DECODER is that of the event's thread. Neither the stack nor the thread's name is asked for. */
void inquire(const struct inquiry *inquiry, struct decoder *decoder, const struct event *event);
