/* Between the parts of the model. */
#pragma once

#include "model/effects.h"

/* descriptor_calls.c */
void descriptor_calls_enter(struct model *model, const struct event *entry);
void descriptor_calls_leave(struct model *model, const struct event *exit);
void passed_files_release(struct model *model);

/* connections.c. The first is before the entry, and the second after the table has changed. */
void connections_adopt(const struct event *entry, int fd);
void connections_leave(const struct event *exit);
