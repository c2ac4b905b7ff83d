/* V8, in Node 20 and later, read by the constants that it exports for debuggers. */
#pragma once

#include "runtimes/look.h"

#define V8_CONSTANT_LIMIT 32

struct v8;

struct v8 *v8_new(const int32_t constants[V8_CONSTANT_LIMIT]);
/* NULL if some constant is missing. Free it with free. */
struct v8 *v8_open(const struct look *look, const struct library *library);

/* False if the frame at FP runs no function of a script. Compiled code stores no line. */
bool v8_describe_frame(struct v8 *v8, const struct look *look, remote_ptr ip, remote_ptr fp,
		       bool may_be_interpreted, struct language_frame *frame);
