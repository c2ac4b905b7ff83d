/* Gets the BPF programs into the kernel. They stay only as long as our descriptors do. */
#pragma once

#include <stdbool.h>

#include "bpf/control.h"
#include "bpf/options.h"
#include "event/sink.h"

/* Ends the program, in one line that starts with OPTION, if the engine cannot run here. */
void loader_require_support(const struct capture_options *options, const char *option);

struct loaded;

/* Ends the program if the kernel refuses. No task is traced yet. */
struct loaded *loader_load(const struct capture_options *options);
void loader_unload(struct loaded *loaded);

volatile struct capture_status *loaded_status(const struct loaded *loaded);
int loaded_ring(const struct loaded *loaded);
/* Of the next census. */
void loaded_set_target(struct loaded *loaded, pid_t id);
/* Such a process waits after each call with a stack. */
void loaded_set_interpreted(struct loaded *loaded, pid_t pid, bool is_interpreted);
/* Visits every task, and adds a struct census_line to LINES for each that is new. */
void loaded_take_census(struct loaded *loaded, enum census_goal goal, struct buffer *lines);
/* Adds up all CPUs for the call that SUM names. False if there was none. */
bool loaded_totals(const struct loaded *loaded, struct call_totals *sum);
/* How often the kernel has skipped a hook, for any task at all. */
uint64_t loaded_skipped_hooks(const struct loaded *loaded);
/* As in "schedule+0x27/0xd0 [module]", for a return address. Valid until the next call. */
const char *loaded_kernel_symbol(struct loaded *loaded, uint64_t address);
