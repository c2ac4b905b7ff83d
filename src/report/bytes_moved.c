#include "report/bytes_moved.h"

#define MEMORY (-1)
#define MAX_MESSAGES 1024 /* The kernel's UIO_MAXIOV. */

static const struct mover {
	const char *name;
	int from_arg, to_arg;
	bool counts_messages; /* In its result, rather than bytes. */
} movers[] = {
	{"read", 0, MEMORY, false},     {"write", MEMORY, 0, false},
	{"pread64", 0, MEMORY, false},  {"pwrite64", MEMORY, 0, false},
	{"readv", 0, MEMORY, false},    {"writev", MEMORY, 0, false},
	{"preadv", 0, MEMORY, false},   {"pwritev", MEMORY, 0, false},
	{"preadv2", 0, MEMORY, false},  {"pwritev2", MEMORY, 0, false},
	{"recv", 0, MEMORY, false},     {"send", MEMORY, 0, false},
	{"recvfrom", 0, MEMORY, false}, {"sendto", MEMORY, 0, false},
	{"recvmsg", 0, MEMORY, false},  {"sendmsg", MEMORY, 0, false},
	{"recvmmsg", 0, MEMORY, true},  {"recvmmsg_time64", 0, MEMORY, true},
	{"sendmmsg", MEMORY, 0, true},  {"sendfile", 1, 0, false},
	{"sendfile64", 1, 0, false},    {"splice", 0, 2, false},
	{"tee", 0, 1, false},           {"copy_file_range", 0, 2, false},
};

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

static int descriptor_at(const struct call *call, int arg)
{
	return arg == MEMORY ? MEMORY : (int)call->args[arg];
}

struct bytes_moved bytes_moved_by(const struct event *exit)
{
	const struct call *call = exit->call;
	bool may_have_moved = call->result > 0 && call->syscall &&
			      call->syscall->classes & (CLASS_DESC | CLASS_NET);

	for (size_t i = 0; may_have_moved && i < ARRAY_LENGTH(movers); i++) {
		const struct mover *mover = &movers[i];

		if (call_is(call, mover->name))
			return (struct bytes_moved){mover->counts_messages ? add_up_messages(exit)
									   : (uint64_t)call->result,
						    descriptor_at(call, mover->from_arg),
						    descriptor_at(call, mover->to_arg)};
	}
	return (struct bytes_moved){0, MEMORY, MEMORY};
}
