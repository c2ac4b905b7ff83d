/* The programs that run in the kernel. See doc/internals/bpf.md. */
#include "bpf/programs/census.h"
#include "bpf/programs/operations.h"

/* The kernel lends its tracing helpers only to programs whose licence goes with the GPL. */
char licence[] SEC("license") = "Dual MIT/GPL";
