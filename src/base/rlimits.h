/* Our own resource limits, where something is held for each of thousands of threads. */
#pragma once

/* Of descriptors and locked memory. Not before the command is forked: it would inherit them. */
void limits_raise(void);

/* Returns FD, or closes it and returns -1 if the rest of utrace might need its place. */
int descriptor_keep_if_spare(int fd);
