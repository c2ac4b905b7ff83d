/* Not holding on to descriptors: a pipe's reader waits until every writer has closed it. */
#pragma once

/* Gives up stdin and stdout, which are the command's. */
void descriptors_release_standard(void);

/* KEPT may be -1. The standard three stay taken, by /dev/null. */
void descriptors_close_all_but(int kept);
