#ifndef UTRACE_DECODE_IOVEC_H
#define UTRACE_DECODE_IOVEC_H

#include "decode/decoder.h"

/* COUNT buffers, which hold FILLED bytes between them; NO_LIMIT if all are full. */
void decode_iovec(struct decoder *d, remote_ptr address, uint64_t count, uint64_t filled);

#endif
