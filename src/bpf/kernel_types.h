/*
 * The part of the kernel's BTF that the programs need.
 *
 * libbpf goes through all of the kernel's types for each struct that it relocates, which takes half
 * of the time of a start. So it is given only those structs, and what they hold by value.
 */
#pragma once

#include <bpf/btf.h>

/* Writes to FD the kernel's form of each struct in OURS. Ends the program if that fails. */
void kernel_types_write(int fd, const struct btf *ours);
