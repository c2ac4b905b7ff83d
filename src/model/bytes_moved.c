#include "model/bytes_moved.h"

#define MEMORY (-1)
#define MAX_MESSAGES 1024 /* The kernel's UIO_MAXIOV. */

/* A struct mmsghdr is eight words, of which the last begins with the length. */
static uint64_t add_up_messages(const struct event *exit)
{
	uint64_t word = abi_word_size(exit->call->abi);
	uint64_t sum = 0;

	for (uint64_t i = 0; i < min_u64((uint64_t)exit->call->result, MAX_MESSAGES); i++) {
		remote_ptr address = exit->call->args[1] + (8 * i + 7) * word;
		uint32_t length;

		if (exit->source->read(exit->source, address, &length, sizeof length) <
		    sizeof length)
			break;
		sum += length;
	}
	return sum;
}

static int descriptor_as(const struct call *call, enum argument_role role)
{
	return call_takes(call, role) ? (int)call_argument(call, role) : MEMORY;
}

struct bytes_moved bytes_moved_by(const struct event *exit)
{
	const struct call *call = exit->call;

	if (call->result <= 0 || call_has(call, CALL_UNCOUNTED) ||
	    !(call_takes(call, ARG_FROM) || call_takes(call, ARG_TO)))
		return (struct bytes_moved){0, MEMORY, MEMORY};
	return (struct bytes_moved){call_has(call, CALL_MESSAGES) ? add_up_messages(exit)
								  : (uint64_t)call->result,
				    descriptor_as(call, ARG_FROM), descriptor_as(call, ARG_TO)};
}
