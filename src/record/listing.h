/* What getdents64 returns, taken apart: whole, it is most of a file tree walk's recording. */
#pragma once

#include "record/wire.h"

/* Whether MEMORY is nothing but entries as the kernel makes them. */
bool listing_is_regular(struct bytes memory);
void listing_put(struct records *record, struct bytes memory);

/* Replaces MEMORY with the entries. Their padding is zero. */
void listing_get(struct wire *wire, struct buffer *memory);
