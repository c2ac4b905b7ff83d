/* System V messages, and what i386's ipc multiplexer passes through memory. */
#include "generated/ipc.h"

#include "decode/buffers.h"
#include "decode/memory.h"
#include "generated/multiplexed.h"

#define VERSION_SHIFT 16

/* Indexes of d->call->args in a call that came through ipc. */
enum {
	ARG_FIRST,
	ARG_SECOND,
	ARG_THIRD,
	ARG_POINTER,
	ARG_FIFTH,
	ARG_VERSION
};

void decode_ipc_message(struct decoder *d, remote_ptr address, uint64_t length)
{
	struct fetched header;

	if (!fetch_or_emit_address(d, address, SIZE(d, msgbuf), &header))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "mtype");
	emit_signed(d->out, (int64_t)FIELD(d, header.bytes, msgbuf, mtype));
	emit_key(d->out, "mtext");
	decode_buffer(d, address + OFFSET(d, msgbuf, mtext), length, 0);
	emit_end(d->out);
}

void decode_ipc_call(struct decoder *d, uint64_t call)
{
	emit_begin_spelled(d->out, call, NUMBER_UNSIGNED);
	if (call >> VERSION_SHIFT) {
		emit_unsigned(d->out, call >> VERSION_SHIFT);
		emit_decoration(d->out, "<<16" BETWEEN("|"));
	}
	emit_unsigned(d->out, (uint16_t)call);
	emit_end(d->out);
}

/* All the arguments of msgrcv between the queue and the flags. */
bool decode_ipc_received_message(struct decoder *d)
{
	const uint64_t *args = d->call->args;
	remote_ptr buffer = args[ARG_POINTER];
	int64_t type = (int32_t)args[ARG_FIFTH];
	struct fetched kludge;

	if (!d->exiting)
		return false;

	bool is_known = args[ARG_VERSION] ||
			(call_succeeded(d) && fetch_bytes(d, buffer, SIZE(d, ipc_kludge), &kludge));
	if (is_known && !args[ARG_VERSION]) {
		buffer = FIELD(d, kludge.bytes, ipc_kludge, msgp);
		type = (int64_t)FIELD(d, kludge.bytes, ipc_kludge, msgtyp);
	}
	emit_key(d->out, is_known ? "msgp" : "ipc_kludge");
	if (is_known && call_succeeded(d))
		decode_ipc_message(d, buffer, args[ARG_SECOND]);
	else
		emit_unread(d->out, buffer);
	emit_key(d->out, "msgsz");
	emit_unsigned(d->out, args[ARG_SECOND]);
	if (is_known) {
		emit_key(d->out, "msgtyp");
		emit_signed(d->out, type);
	}
	return true;
}

/* The kernel returns 0, and stores the address where the third argument points. */
void decode_ipc_attached_address(struct decoder *d, uint64_t result)
{
	uint32_t address;

	(void)result;
	if (fetch_some(d, d->call->args[ARG_THIRD], &address, sizeof address) == sizeof address)
		emit_hex(d->out, address);
	else
		emit_symbol(d->out, "?");
}
