/* ELF images copied out of a process, for the vdso and for files that cannot be opened. */
#pragma once

#include "event/source.h"
#include "symbols/elf/image.h"

/* START is where the ELF header is mapped. Returns NULL if there is none. */
struct image *memory_image_read(struct source *memory, remote_ptr start);

/* A hash of the headers and the build id, to tell such images apart. */
uint64_t memory_image_fingerprint(struct source *memory, remote_ptr start);
