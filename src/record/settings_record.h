/* The first record of a recording. */
#pragma once

#include "record/format.h"
#include "record/wire.h"

void settings_record_put(struct records *record, const struct recording_settings *settings);

/* Whether or not it fails, SETTINGS then has to be released. */
void settings_record_get(struct wire *wire, struct recording_settings *settings);
void settings_record_release(struct recording_settings *settings);
