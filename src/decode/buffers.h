/* Strings and buffers. Each function emits one value: the address, if it cannot be read. */
#pragma once

#include "decode/decoder.h"

/* For the MOST of a string that only its NUL ends. */
#define NO_LIMIT UINT64_MAX

/* LENGTH bytes, cut at -s. FLAGS are enum string_flag. */
void decode_buffer(struct decoder *d, remote_ptr address, uint64_t length, unsigned flags);
/* Up to a NUL or MOST bytes, cut at -s. */
void decode_string(struct decoder *d, remote_ptr address, uint64_t most);
/* The same, but it shows as cut if no NUL comes within MOST bytes. */
void decode_bounded_string(struct decoder *d, remote_ptr address, uint64_t most);
/* Like decode_string, for a file name, which only PATH_MAX cuts. */
void decode_path(struct decoder *d, remote_ptr address, uint64_t most);

/* Bytes that have been read already, cut at -s. */
void decode_limited_bytes(struct decoder *d, struct bytes bytes, unsigned flags);
/* A char array that should hold a NUL; without one, it shows as cut before its last byte. */
void decode_char_array(struct decoder *d, struct bytes bytes);

/* All of BYTES if there is no NUL. */
struct bytes before_nul(struct bytes bytes);
