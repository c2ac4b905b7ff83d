/* MiniDebugInfo: the symbols that a stripped file does not export, in a compressed ELF file. */
#ifndef UTRACE_SYMBOLS_ELF_MINI_DEBUG_INFO_H
#define UTRACE_SYMBOLS_ELF_MINI_DEBUG_INFO_H

#include "symbols/elf/image.h"

/* The image inside IMAGE, or NULL. */
struct image *mini_debug_info_read(struct image *image);

#endif
