/* Calls that are newer than the installed headers. Their numbers are the same in both ABIs. */
#ifndef UTRACE_TESTS_FILES_H
#define UTRACE_TESTS_FILES_H

#include "probe.h"

#ifndef SYS_cachestat
#define SYS_cachestat 451
#endif
#ifndef SYS_fchmodat2
#define SYS_fchmodat2 452
#endif
#ifndef SYS_setxattrat
#define SYS_setxattrat 463
#define SYS_getxattrat 464
#define SYS_listxattrat 465
#define SYS_removexattrat 466
#endif
#ifndef SYS_file_getattr
#define SYS_file_getattr 468
#define SYS_file_setattr 469
#endif

#ifdef __x86_64__
#define PER_ABI(on_x86_64, on_i386) (on_x86_64)
#else
#define PER_ABI(on_x86_64, on_i386) (on_i386)
#endif

#endif
