/* The addresses that a run has connected to or served. */
#pragma once

#include "base/name_table.h"
#include "emit/fields.h"
#include "model/effects.h"

/* TABLES are those of the remote and of the served ones. */
void addresses_note(struct name_table tables[2], const struct connection_news *news);
void addresses_write(struct fields out, const struct name_table tables[2], bool is_full);
