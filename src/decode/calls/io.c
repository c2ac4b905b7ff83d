/* The parts of reading, writing and fcntl that descriptions cannot express. */
#include "generated/io.h"
#include "abi/names.h"
#include "decode/arrays.h"
#include "decode/constant_forms.h"
#include "decode/iovec.h"
#include "generated/aio.h"
#include "generated/common.h"
#include "generated/fcntl.h"
#include "generated/files.h"

/* After a failure, the buffers hold nothing, but where they are can still explain it. */
void decode_read_iovec(struct decoder *d, remote_ptr address, uint64_t count)
{
	struct array array;

	if (call_succeeded(d)) {
		decode_iovec(d, address, count, (uint64_t)d->call->result);
		return;
	}
	for (array_at(d, &array, address, count, SIZE(d, iovec)); array_next(d, &array);)
		decode_in_place(d, TYPE(d, iovec), array.element.bytes);
}

/* [10 => 15], where the second number waits for the exit and needs some bytes to have moved. */
static bool decode_moving_offset(struct decoder *d, unsigned storage)
{
	remote_ptr address = d->call->args[2];
	uint64_t count = d->call->args[3];
	uint64_t offset;

	if (d->exiting) {
		if (call_succeeded(d) && d->call->result &&
		    fetch_integer(d, address, storage, &offset)) {
			emit_mark(d->out, MARK_CHANGED);
			emit_unsigned(d->out, offset);
		}
		emit_end(d->out);
		return true;
	}
	emit_key(d->out, "offset");
	if (!fetch_integer(d, address, storage, &offset)) {
		emit_unread(d->out, address);
		return true;
	}
	emit_begin(d->out, GROUP_REFERENCE);
	emit_unsigned(d->out, offset);
	if (count)
		return false;
	emit_end(d->out);
	return true;
}

bool decode_sendfile_offset(struct decoder *d)
{
	return decode_moving_offset(d, word_size(d));
}

bool decode_sendfile64_offset(struct decoder *d)
{
	return decode_moving_offset(d, sizeof(uint64_t));
}

void decode_iocb_header_fields(struct decoder *d, struct bytes iocb)
{
	decode_fields(d, TYPE(d, iocb_header), iocb);
}

/* These notes follow the result's number, so they are names whatever -X says. */

void decode_status_flags(struct decoder *d, uint64_t flags)
{
	emit_constant_as(d, CONSTANTS_NAMED, TABLE(d, open_flags), flags);
}

void decode_io_signal(struct decoder *d)
{
	const char *name = d->call->result ? signal_name((uint64_t)d->call->result) : NULL;

	if (!name)
		return;
	emit_unlabeled_key(d->out, "signal");
	emit_symbol(d->out, name);
}

void decode_lease_type(struct decoder *d)
{
	emit_result_names(d, "type", TABLE(d, lock_type));
}
