/* The names that a JIT compiler gives its code in /tmp/perf-PID.map. */
#pragma once

#include "symbols/frame_pool.h"

#include <sys/types.h>

struct perf_map;

/* For the process of thread TID. */
struct perf_map *perf_map_new(pid_t tid);
void perf_map_free(struct perf_map *map);

/* Reads the lines that have been added. TID is any live thread of the process. */
void perf_map_update(struct perf_map *map, pid_t tid);

/* UNNAMED, the frame at ADDRESS, with the latest name that covers it. */
const struct frame *perf_map_name(struct perf_map *map, struct frame_pool *pool, uint64_t address,
				  const struct frame *unnamed);
bool perf_map_is_empty(const struct perf_map *map);
