/* Folded stacks as a picture: an SVG file that needs no other. */
#pragma once

#include "report/profile/folded.h"

/* The text of flame_graph.js, which the build embeds. */
extern const char flame_graph_script[];

void flame_graph_write(const struct folded_stacks *stacks, enum stack_weight weight,
		       struct output *output);
