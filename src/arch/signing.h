/* On aarch64, a return address that is kept on the stack may have a signature in its upper bits. */
#pragma once

#include "abi/abi.h"

static inline remote_ptr without_signature(uint64_t pointer)
{
#ifdef __aarch64__
	register uint64_t link __asm__("x30") = pointer;

	/* xpaclri, which does nothing on a processor that cannot sign. */
	__asm__("hint #7" : "+r"(link));
	return link;
#else
	return pointer;
#endif
}
