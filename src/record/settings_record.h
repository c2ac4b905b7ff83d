/* The first record of a recording. */
#ifndef UTRACE_RECORD_SETTINGS_RECORD_H
#define UTRACE_RECORD_SETTINGS_RECORD_H

#include "record/format.h"
#include "record/wire.h"

void settings_record_put(struct records *record, const struct recording_settings *settings);

/* Whether or not it fails, SETTINGS then has to be released. */
void settings_record_get(struct wire *wire, struct recording_settings *settings);
void settings_record_release(struct recording_settings *settings);

#endif
