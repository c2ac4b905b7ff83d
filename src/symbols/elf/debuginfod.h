/* Debug files from the servers in DEBUGINFOD_URLS. Nothing here waits for the network. */
#pragma once

#include "symbols/elf/image.h"

struct debuginfod;

struct debuginfod *debuginfod_new(void);
/* What has been asked for is still fetched, for the next run. */
void debuginfod_free(struct debuginfod *client);

/* The path of the debug file if it is on disk. If not, asks for it, once, and returns NULL. */
const char *debuginfod_path(struct debuginfod *client, const struct build_id *id);

/* Gives the id of a file that has arrived since the last call. */
bool debuginfod_next_arrival(struct debuginfod *client, struct build_id *id);
