/* A traced program whose memory and facts are a fuzzer's input. */
#ifndef UTRACE_TESTS_HOSTILE_SOURCE_H
#define UTRACE_TESTS_HOSTILE_SOURCE_H

#include "../probes/call_script.h"
#include "event/source.h"

struct hostile_source {
	struct source source;
	struct bytes pieces[SLOT_COUNT];
	/* What follows the pieces. Reads outside the slots take from it in turn, round and round.
	 */
	struct bytes stream;
	size_t streamed;

	bool has_stream;
	bool has_garbled_facts;
	bool is_netlink;
	uint8_t netlink_family;
	unsigned slot_shift; /* Gives each slot another's piece, as if the call had written it. */
	uint8_t *fact;
	size_t fact_bytes;
};

/* REST is what follows CALL in the input. */
void hostile_source_open(struct hostile_source *hostile, const struct scripted_call *call,
			 struct bytes rest);
void hostile_source_close(struct hostile_source *hostile);

#endif
