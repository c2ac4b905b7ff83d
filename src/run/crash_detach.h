/* Saving patched or filtered tasks when utrace ends early, by die() or by a crash. */
#pragma once

#include "tracer/tasks.h"

void crash_detach_begin(struct tasks *tasks);
void crash_detach_end(void);
