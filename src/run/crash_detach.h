/* Saving patched or filtered tasks when utrace ends early, by die() or by a crash. */
#ifndef UTRACE_RUN_CRASH_DETACH_H
#define UTRACE_RUN_CRASH_DETACH_H

#include "tracer/tasks.h"

void crash_detach_begin(struct tasks *tasks);
void crash_detach_end(void);

#endif
