/* Answers to a decoder's questions about a live thread, from /proc. */
#pragma once

#include "event/source.h"

#include <sys/types.h>

/* Replaces VALUE's contents. False if the fact is not to be had. */
bool fact_look_up(pid_t tid, enum fact_kind kind, uint64_t key, struct buffer *value);
