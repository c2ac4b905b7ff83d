/*
 * Scalars that many families share. Each kind goes through one function, so that an option which
 * adds to it has one place to do so. Descriptions reach them by the types in syscalls/common.calls.
 */
#pragma once

#include "decode/decoder.h"

/* With -y, its path too. */
void decode_fd(struct decoder *d, uint64_t fd);
void decode_dirfd(struct decoder *d, uint64_t fd);

/* With -Y, its name too; with --pidns-translation, its number in our namespace. */
void decode_pid(struct decoder *d, uint64_t pid);
/* A process group, and a session: never named. */
void decode_pgid(struct decoder *d, uint64_t pgid);
void decode_sid(struct decoder *d, uint64_t sid);
/* A user or group id: unsigned, except for -1. */
void decode_uid(struct decoder *d, uint64_t uid);
void decode_signal_number(struct decoder *d, uint64_t signal);
/* A positive one, like ENOENT. */
void decode_errno_number(struct decoder *d, uint64_t error);

/* S_IFREG|S_ISUID|0644 */
void decode_file_mode(struct decoder *d, uint64_t mode);
/* makedev(0x1, 0x3) */
void decode_device(struct decoder *d, uint64_t device);

/* Seconds since the epoch, with the local date as a note. FRACTION has DIGITS digits: 0, 6 or 9. */
void decode_date(struct decoder *d, uint64_t seconds, uint64_t fraction, uint64_t digits);
/* That note alone, on the value before it. */
void emit_date_note(struct decoder *d, int64_t seconds, uint64_t fraction, unsigned digits);
/* A clock_t, with seconds as a note. */
void decode_clock_ticks(struct decoder *d, uint64_t ticks);

/* For --secontext, on the descriptor or path before it. */
void emit_context(struct decoder *d, enum fact_kind kind, uint64_t key);
