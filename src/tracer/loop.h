/* The tracer's main loop: stops, signals and deadlines. */
#pragma once

#include "tracer/tasks.h"

/* Runs until no task is awaited, and leaves how utrace should end in tasks->outcome. */
void loop_while_shown(struct tasks *tasks);
/* Until stalled readers have taken what was put aside for them, or a further signal comes. */
void loop_until_written(struct tasks *tasks);

/* Keeps hidden tasks running until the last one has ended. */
void loop_while_followed(struct tasks *tasks);
