/* A process for work that may block or crash, which the tracer must not. */
#pragma once

/*
 * Runs SERVE in a process that has no fd but one end of a socket of TYPE, and returns the other
 * end, or -1. It is not our child, so the tracer never waits for it.
 */
int side_process_start(int type, void (*serve)(int fd));
