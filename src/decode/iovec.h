/* Arrays of struct iovec. */
#pragma once

#include "decode/decoder.h"

/* COUNT buffers, which hold FILLED bytes between them; NO_LIMIT if all are full. */
void decode_iovec(struct decoder *d, remote_ptr address, uint64_t count, uint64_t filled);

typedef void contents_decoder(struct decoder *d, remote_ptr address, uint64_t length);
/* The same, for buffers that hold more than a string. */
void decode_iovec_with(struct decoder *d, remote_ptr address, uint64_t count, uint64_t filled,
		       contents_decoder *decode_contents);
