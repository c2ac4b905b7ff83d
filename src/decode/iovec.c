#include "decode/iovec.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "generated/common.h"

void decode_iovec_with(struct decoder *d, remote_ptr address, uint64_t count, uint64_t filled,
		       contents_decoder *decode_contents)
{
	struct array array;

	for (array_at(d, &array, address, count, SIZE(d, iovec)); array_next(d, &array);) {
		uint64_t length = FIELD(d, array.element.bytes, iovec, iov_len);
		uint64_t used = min_u64(length, filled);

		if (filled != NO_LIMIT)
			filled -= used;
		emit_begin(d->out, GROUP_STRUCT);
		emit_key(d->out, "iov_base");
		decode_contents(d, FIELD(d, array.element.bytes, iovec, iov_base), used);
		emit_key(d->out, "iov_len");
		emit_unsigned(d->out, length);
		emit_end(d->out);
	}
}

static void decode_plain_contents(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_buffer(d, address, length, 0);
}

void decode_iovec(struct decoder *d, remote_ptr address, uint64_t count, uint64_t filled)
{
	decode_iovec_with(d, address, count, filled, decode_plain_contents);
}
