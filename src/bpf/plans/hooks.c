/* Plans for the hooks whose reads a declaration cannot say: lists, and what depends on a socket. */
#include "decode/hooks.h"
#include "abi/storage.h"
#include "bpf/plans/planner.h"
#include "generated/common.h"
#include "generated/io.h"
#include "generated/io_uring.h"
#include "generated/message.h"
#include "generated/poll.h"
#include "generated/process.h"
#include "generated/signal.h"
#include "generated/sockaddr.h"
#include "generated/socket.h"

/* As in decode/. */
#define MOST_DESCRIPTORS (1U << 20)
#define CONTROL_LIMIT 131072
#define MESSAGE_LIMIT 1024
#define MOST_QUERIES 64

#define LOAD_FIELD(p, address, type, name)                                                         \
	load((p)->code, FIELD_OF(p, type, name).storage, plus(address, OFFSET(p, type, name)))

typedef void hook_planner(struct planner *p, const struct operand *slots);

static void capture_bytes(struct planner *p, struct operand address, struct operand length,
			  struct operand limit)
{
	SECTION(section, p->code);

	capture(p->code, STEP_BYTES, address, compute(p->code, OP_MIN, length, limit));
}

static void plan_stop(struct planner *p)
{
	SECTION(section, p->code);

	capture(p->code, STEP_NEEDS_STOP, constant(0), constant(0));
}

/* Buffers */

static void plan_buffers(struct planner *p, struct operand address, struct operand count,
			 struct operand filled, struct operand limit)
{
	struct assembler *code = p->code;
	SECTION(whole, code);
	struct operand end = plan_array(p, address, count, SIZE(p, iovec));
	struct operand next = variable_new(code, address);
	struct operand left = is_constant(filled) ? filled : variable_new(code, filled);
	SECTION(loop, code);

	require_room(&loop, next, end, SIZE(p, iovec));

	struct operand used = compute(code, OP_MIN, LOAD_FIELD(p, next, iovec, iov_len), left);

	capture_bytes(p, LOAD_FIELD(p, next, iovec, iov_base), used, limit);
	if (!is_constant(filled))
		assign(code, left, compute(code, OP_SUBTRACT, left, used));
	assign(code, next, plus(next, SIZE(p, iovec)));
	repeat(&loop);
}

static void plan_iovec(struct planner *p, const struct operand *slots)
{
	plan_buffers(p, slots[0], slots[1], slots[2], text_limit(p));
}

/* Netlink's messages are decoded whole, and they name interfaces and descriptors. */
static void lift_limit_if(struct planner *p, struct operand limit, struct operand is_netlink)
{
	SECTION(section, p->code);

	require_nonzero(&section, is_netlink);
	assign(p->code, limit, constant(UINT64_MAX));
	plan_stop(p);
}

static struct operand limit_for_socket(struct planner *p, struct operand fd)
{
	struct operand limit = variable_new(p->code, text_limit(p));
	SECTION(section, p->code);

	lift_limit_if(p, limit, capture(p->code, STEP_NETLINK, fd, constant(0)));
	return limit;
}

static void plan_socket_data(struct planner *p, const struct operand *slots)
{
	capture_bytes(p, slots[0], slots[2], limit_for_socket(p, slots[1]));
}

/* Messages */

static void plan_descriptors(struct planner *p, struct operand address, struct operand end)
{
	SECTION(whole, p->code);
	struct operand next = variable_new(p->code, address);
	SECTION(loop, p->code);

	require_less(&loop, next, end);
	capture(p->code, STEP_DESCRIPTOR, load(p->code, sizeof(int32_t), next), constant(false));
	assign(p->code, next, plus(next, sizeof(int32_t)));
	repeat(&loop);
}

static void plan_rights(struct planner *p, struct operand header, struct operand end)
{
	struct assembler *code = p->code;
	SECTION(section, code);
	struct operand kind = load(code, sizeof(uint64_t), plus(header, planned_word_size(p)));
	const uint64_t rights = K_SOL_SOCKET | (uint64_t)K_SCM_RIGHTS << 32;
	const uint64_t pidfd = K_SOL_SOCKET | (uint64_t)K_SCM_PIDFD << 32;

	require_nonzero(&section,
			compute(code, OP_OR, compute(code, OP_EQUAL, kind, constant(rights)),
				compute(code, OP_EQUAL, kind, constant(pidfd))));
	code->free_register = section.before.free_register;
	plan_descriptors(p, plus(header, SIZE(p, cmsg_header)), end);
}

static void plan_control(struct planner *p, struct operand header)
{
	struct assembler *code = p->code;
	uint64_t word = planned_word_size(p);
	SECTION(whole, code);
	struct operand next = LOAD_FIELD(p, header, msghdr, msg_control);
	struct operand end = LOAD_FIELD(p, header, msghdr, msg_controllen);

	require_nonzero(&whole, end);
	{
		SECTION(section, code);
		struct operand length = compute(code, OP_MIN, end, constant(CONTROL_LIMIT));

		assign(code, end,
		       compute(code, OP_ADD, next, capture(code, STEP_BYTES, next, length)));
	}
	if (!p->options.fd_details)
		return;

	SECTION(loop, code);

	require_less(&loop, plus(next, SIZE(p, cmsg_header)), end);

	struct operand length = LOAD_FIELD(p, next, cmsg_header, cmsg_len);

	require_less(&loop, plus(length, -SIZE(p, cmsg_header)), constant(CONTROL_LIMIT));

	struct operand after = compute(code, OP_ADD, next, length);

	plan_rights(p, next, compute(code, OP_MIN, after, end));
	assign(code, next,
	       compute(code, OP_ADD, next,
		       compute(code, OP_BIT_AND, plus(length, word - 1), constant(-word))));
	repeat(&loop);
}

static void plan_name(struct planner *p, struct operand header, struct operand limit)
{
	struct assembler *code = p->code;
	SECTION(section, code);
	struct operand name = LOAD_FIELD(p, header, msghdr, msg_name);

	require_nonzero(&section, name);
	capture_bytes(p, name, LOAD_FIELD(p, header, msghdr, msg_namelen),
		      constant(K_SOCKADDR_STORAGE_SIZE));
	lift_limit_if(p, limit,
		      compute(code, OP_EQUAL, load(code, sizeof(uint16_t), name),
			      constant(K_AF_NETLINK)));
}

static void plan_message(struct planner *p, struct operand header, struct operand filled)
{
	{
		SECTION(section, p->code);
		struct operand limit = limit_for_socket(p, in_register(0));

		plan_name(p, header, limit);
		plan_buffers(p, LOAD_FIELD(p, header, msghdr, msg_iov),
			     LOAD_FIELD(p, header, msghdr, msg_iovlen), filled, limit);
	}
	plan_control(p, header);
}

static void plan_sent_message(struct planner *p, const struct operand *slots)
{
	capture_bytes(p, slots[0], constant(SIZE(p, msghdr)), constant(UINT64_MAX));
	plan_message(p, slots[0], constant(UINT64_MAX));
}

static void plan_received_message(struct planner *p, const struct operand *args)
{
	SECTION(section, p->code);

	capture_bytes(p, args[1], constant(SIZE(p, msghdr)), constant(UINT64_MAX));
	if (p->exiting && require_equal(&section, in_register(REGISTER_ERROR), constant(0)))
		plan_message(p, args[1], in_register(REGISTER_RESULT));
}

/* A summary adds up the lengths of them all, whatever -s says. */
static struct operand capture_headers(struct planner *p, struct operand address,
				      struct operand count)
{
	struct assembler *code = p->code;
	struct operand end = variable_new(code, address);
	SECTION(section, code);
	struct operand most = compute(code, OP_MIN, count, constant(MESSAGE_LIMIT + 1));
	struct operand size = capture(code, STEP_BYTES, address,
				      compute(code, OP_MULTIPLY, most, constant(SIZE(p, mmsghdr))));

	if (p->options.abbreviate)
		size = compute(code, OP_MIN, size,
			       constant(p->options.string_limit * SIZE(p, mmsghdr)));
	assign(code, end, compute(code, OP_ADD, address, size));
	return end;
}

static void plan_messages(struct planner *p, struct operand address, struct operand count,
			  bool are_received)
{
	SECTION(whole, p->code);
	struct operand end = capture_headers(p, address, count);
	struct operand next = variable_new(p->code, address);
	SECTION(loop, p->code);

	require_room(&loop, next, end, SIZE(p, mmsghdr));
	plan_message(p, next,
		     are_received ? LOAD_FIELD(p, next, mmsghdr, msg_len) : constant(UINT64_MAX));
	assign(p->code, next, plus(next, SIZE(p, mmsghdr)));
	repeat(&loop);
}

static void plan_sent_messages(struct planner *p, const struct operand *slots)
{
	plan_messages(p, slots[0], slots[1], false);
}

static void plan_received_messages(struct planner *p, const struct operand *args)
{
	SECTION(section, p->code);

	if (!p->exiting) {
		capture_headers(p, args[1], convert(p->code, sizeof(uint32_t), args[2]));
		capture_bytes(p, args[4], constant(SIZE(p, timespec64)), constant(UINT64_MAX));
	} else if (require_equal(&section, in_register(REGISTER_ERROR), constant(0))) {
		plan_messages(p, args[1], in_register(REGISTER_RESULT), true);
	}
}

/* Lists */

static void plan_pointers(struct planner *p, struct operand address, uint64_t most,
			  bool with_strings)
{
	struct assembler *code = p->code;
	uint64_t word = planned_word_size(p);
	struct operand next = variable_new(code, address);
	SECTION(loop, code);

	require_room(&loop, next, plus(address, most * word), word);
	capture(code, STEP_BYTES, next, constant(word));

	struct operand string = load(code, (unsigned)word, next);

	require_nonzero(&loop, string);
	if (with_strings)
		capture(code, STEP_STRING, string, text_limit(p));
	assign(code, next, plus(next, word));
	repeat(&loop);
}

static void plan_string_list(struct planner *p, const struct operand *slots)
{
	plan_pointers(p, slots[0], p->options.abbreviate ? text_limit(p).offset : UINT32_MAX, true);
}

static void plan_environment(struct planner *p, const struct operand *slots)
{
	plan_pointers(p, slots[0], UINT32_MAX,
		      !p->options.abbreviate && !p->options.omits_environment);
}

static void plan_members(struct planner *p, struct operand bits, struct operand first)
{
	struct assembler *code = p->code;
	SECTION(whole, code);
	struct operand fd = variable_new(code, first);
	SECTION(loop, code);

	require_nonzero(&loop, bits);
	{
		SECTION(member, code);

		require_nonzero(&member, compute(code, OP_BIT_AND, bits, constant(1)));
		capture(code, STEP_DESCRIPTOR, fd, constant(false));
	}
	assign(code, bits, compute(code, OP_SHIFT_RIGHT, bits, constant(1)));
	assign(code, fd, plus(fd, 1));
	repeat(&loop);
}

static void plan_fd_set(struct planner *p, const struct operand *slots)
{
	struct assembler *code = p->code;
	uint64_t word = planned_word_size(p);
	struct operand size = convert(code, sizeof(int32_t) | STORAGE_SIGNED, slots[1]);
	SECTION(whole, code);

	require_less(&whole, size, constant(INT32_MAX + UINT64_C(1)));
	size = compute(code, OP_MIN, size, constant(MOST_DESCRIPTORS));
	size = compute(code, OP_DIVIDE, plus(size, 8 * word - 1), constant(8 * word));
	size = capture(code, STEP_BYTES, slots[0],
		       compute(code, OP_MULTIPLY, size, constant(word)));
	if (!wants_descriptors(p))
		return;

	struct operand offset = variable_new(code, constant(0));
	SECTION(loop, code);

	require_less(&loop, offset, size);

	struct operand bits = load(code, sizeof(uint32_t), compute(code, OP_ADD, slots[0], offset));

	plan_members(p, bits, compute(code, OP_MULTIPLY, offset, constant(8)));
	assign(code, offset, plus(offset, sizeof(uint32_t)));
	repeat(&loop);
}

static void plan_queries(struct planner *p, const struct operand *slots)
{
	struct assembler *code = p->code;
	struct operand next = variable_new(code, slots[0]);
	struct operand count = variable_new(code, constant(0));
	SECTION(loop, code);

	require_nonzero(&loop, next);
	require_less(&loop, count, constant(MOST_QUERIES));
	plan_struct_at(p, TYPE(p, io_uring_query_data), next);
	plan_struct_at(p, TYPE(p, io_uring_query_hdr), next);
	assign(code, next, LOAD_FIELD(p, next, io_uring_query_hdr, _next_entry));
	assign(code, count, plus(count, 1));
	repeat(&loop);
}

/* The rest */

static void plan_rt_signal_frame(struct planner *p, UNUSED const struct operand *args)
{
	if (!p->exiting)
		capture_bytes(
			p,
			plus(in_register(REGISTER_STACK_POINTER), OFFSET(p, rt_signal_frame, mask)),
			constant(sizeof(uint64_t)), constant(UINT64_MAX));
}

static void plan_signal_frame(struct planner *p, UNUSED const struct operand *args)
{
	if (!p->exiting)
		plan_struct_at(p, TYPE(p, signal_frame), in_register(REGISTER_STACK_POINTER));
}

/* A hook in the kernel sees only its own thread's descriptors. */
static void plan_foreign_descriptor(struct planner *p, UNUSED const struct operand *slots)
{
	if (p->options.fd_details)
		plan_stop(p);
}

static void plan_epoll_slot(struct planner *p, const struct operand *slots)
{
	capture_bytes(p, slots[0], constant(SIZE(p, kcmp_epoll_slot)), constant(UINT64_MAX));
	plan_foreign_descriptor(p, slots);
}

static const struct {
	union hook hook;
	hook_planner *plan;
} planners[] = {
	{{.value2 = decode_iovec}, plan_iovec},
	{{.value2 = decode_socket_data}, plan_socket_data},
	{{.value = decode_sent_message}, plan_sent_message},
	{{.arguments = decode_received_message}, plan_received_message},
	{{.value1 = decode_sent_messages}, plan_sent_messages},
	{{.arguments = decode_received_messages}, plan_received_messages},
	{{.value = decode_string_list}, plan_string_list},
	{{.value = decode_environment}, plan_environment},
	{{.value1 = decode_fd_set}, plan_fd_set},
	{{.value = decode_io_uring_queries}, plan_queries},
	{{.arguments = decode_rt_signal_frame}, plan_rt_signal_frame},
	{{.arguments = decode_signal_frame}, plan_signal_frame},
	{{.value1 = decode_fd_of}, plan_foreign_descriptor},
	{{.value1 = decode_fd_of_pidfd}, plan_foreign_descriptor},
	{{.value1 = decode_epoll_slot_of}, plan_epoll_slot},
};

void plan_hook(struct planner *p, unsigned hook, const struct operand slots[SYSCALL_MAX_ARGS],
	       enum timing timing)
{
	SECTION(section, p->code);

	for (size_t i = 0; i < ARRAY_LENGTH(planners); i++) {
		if (planners[i].hook.note == described_hooks[hook].note)
			planners[i].plan(p, slots);
	}
	plan_signature(p, &(struct place){slots, constant(0), constant(UINT64_MAX)},
		       &described_signatures[described_reads[hook][p->abi]], timing);
}
