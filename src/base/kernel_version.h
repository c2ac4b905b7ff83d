/* Which Linux we run on. */
#pragma once

#include <stdbool.h>

const char *kernel_release(void);
bool kernel_is_at_least(long major, long minor);
