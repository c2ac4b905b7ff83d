/* Showing a marker that a thread has reached, with the values of its arguments. */
#pragma once

#include "tracer/markers/patches.h"
#include "tracer/tasks.h"

void marker_hit_show(struct tasks *tasks, struct task *task, const struct stop *stop,
		     const struct patch_site *site);
