/* Paths as text: nothing here looks at a file. */
#pragma once

#include "base/buffer.h"

/* Takes the next name between slashes off the start of *REST. False if there is none. */
bool path_take_component(struct bytes *rest, struct bytes *component);

/* Puts NAME after PATH, which is absolute or empty, and works out "." and "..". */
void path_append(struct buffer *path, struct bytes name);
