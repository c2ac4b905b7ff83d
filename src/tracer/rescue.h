/* Saving patched or filtered tasks when utrace ends in the middle of things: by die(), or a crash.
 */
#ifndef UTRACE_TRACER_RESCUE_H
#define UTRACE_TRACER_RESCUE_H

#include "tracer/tasks.h"

void rescue_begin(struct tasks *tasks);
void rescue_end(void);

#endif
