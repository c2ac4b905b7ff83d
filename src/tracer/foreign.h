/* Programs that the kernel runs, but whose calls we cannot read: 32-bit ARM ones on aarch64. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/* These say so in one line if they return true. */
bool foreign_refuse_process(pid_t pid);
bool foreign_refuse_file(const char *path);
