/* What hand-written decoders see of a description file. decode/described.h explains the names. */
#pragma once

#include "compile.h"

struct exports {
	struct symbols *symbols;
	struct tables *tables;
	struct buffer *header;      /* Changes only when its own description file does. */
	struct buffer *definitions; /* Holds the indexes, which any edit can shift. */
};

/* Compiles the declaration too, so that one which no call uses is still checked. */
void export_declaration(const struct exports *exports, struct declaration *declaration);

void add_hook_prototype(struct buffer *output, const struct hook *hook);
