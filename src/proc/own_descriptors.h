/* Not holding on to descriptors: a pipe's reader waits until every writer has closed it. */
#ifndef UTRACE_PROC_OWN_DESCRIPTORS_H
#define UTRACE_PROC_OWN_DESCRIPTORS_H

/* Gives up stdin and stdout, which are the command's. */
void descriptors_release_standard(void);

/* KEPT may be -1. The standard three stay taken, by /dev/null. */
void descriptors_close_all_but(int kept);

#endif
