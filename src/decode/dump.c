/* Where the data of each reading or writing call lies. */
#include "decode/beside.h"
#include "decode/memory.h"

/* The kernel takes no more buffers or messages than this in one call. */
#define VECTOR_LIMIT 1024

/* iovec, msghdr and mmsghdr are rows of words in every ABI. */
enum {
	IOVEC_WORDS = 2,
	WORD_OF_IOV = 2,
	WORD_OF_IOVLEN = 3,
	WORD_OF_LEN = 7,
	MMSGHDR_WORDS = 8
};

static bool fetch_word(struct decoder *d, remote_ptr row, uint64_t index, uint64_t *word)
{
	*word = 0;
	return row && fetch_some(d, row + index * word_size(d), word, word_size(d)) == word_size(d);
}

/* As in strace, a vector must be readable to its end, and its first empty buffer ends it. */
static void visit_iovec(struct decoder *d, struct transfer_visitor *visitor, remote_ptr iovec,
			uint32_t count, uint64_t filled)
{
	uint64_t address;
	uint64_t length;

	if (!count || !fetch_word(d, iovec, (uint64_t)count * IOVEC_WORDS - 1, &length))
		return;
	for (uint64_t i = 0; i < min_u64(count, VECTOR_LIMIT); i++) {
		if (!fetch_word(d, iovec, i * IOVEC_WORDS, &address) ||
		    !fetch_word(d, iovec, i * IOVEC_WORDS + 1, &length) || !length || !filled)
			return;
		length = min_u64(length, filled);
		filled -= length;
		visitor->buffer(visitor, (int64_t)i, address, length);
	}
}

static void visit_message(struct decoder *d, struct transfer_visitor *visitor, remote_ptr header,
			  uint64_t filled)
{
	uint64_t iovec;
	uint64_t count;

	if (fetch_word(d, header, WORD_OF_IOV, &iovec) &&
	    fetch_word(d, header, WORD_OF_IOVLEN, &count))
		visit_iovec(d, visitor, iovec, (uint32_t)count, filled);
}

static void visit_messages(struct decoder *d, struct transfer_visitor *visitor, remote_ptr headers,
			   uint64_t count)
{
	for (uint64_t i = 0; i < min_u64(count, VECTOR_LIMIT); i++) {
		remote_ptr header = headers + i * MMSGHDR_WORDS * word_size(d);
		uint64_t buffers;
		uint64_t filled;

		if (!fetch_word(d, header, WORD_OF_IOVLEN, &buffers) ||
		    !fetch_word(d, header, WORD_OF_LEN, &filled))
			return;
		visitor->message(visitor, i, buffers);
		visit_message(d, visitor, header, (uint32_t)filled);
	}
}

void visit_transfer(struct decoder *d, struct transfer_visitor *visitor)
{
	const struct call *call = d->call;
	bool is_write = call_takes(call, ARG_TO);

	/* One that takes both descriptors moves nothing through memory. */
	if (is_write == call_takes(call, ARG_FROM) || (int32_t)call->args[0] < 0 ||
	    (call->error && !is_write) ||
	    !visitor->wants(visitor, (int32_t)call->args[0], is_write))
		return;

	/* All that was offered for writing is shown, whatever became of it. */
	uint64_t filled = is_write ? UINT64_MAX : (uint64_t)call->result;
	if (call_has(call, CALL_BUFFER))
		visitor->buffer(visitor, -1, call->args[1],
				is_write || call->syscall->classes & CLASS_NET
					? min_u64(call->args[2], filled)
					: filled);
	else if (call_has(call, CALL_VECTOR))
		visit_iovec(d, visitor, call->args[1], (uint32_t)call->args[2], filled);
	else if (call_has(call, CALL_MESSAGE))
		visit_message(d, visitor, call->args[1], filled);
	else
		visit_messages(d, visitor, call->args[1],
			       call->error ? (uint32_t)call->args[2] : (uint64_t)call->result);
}
