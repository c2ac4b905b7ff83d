/* MiniDebugInfo: the symbols that a stripped file does not export, in a compressed ELF file. */
#pragma once

#include "symbols/elf/image.h"

/* The image inside IMAGE, or NULL. */
struct image *mini_debug_info_read(struct image *image);
