/* Decoding a call: the only header of decode/ that other folders include. */
#ifndef UTRACE_DECODE_DECODE_H
#define UTRACE_DECODE_DECODE_H

#include "event/event.h"

enum fd_detail {
	FD_DETAIL_PATH = 1 << 0,
};

struct decode_options {
	uint32_t string_limit; /* -s */
	bool abbreviate;       /* No -v. */
	unsigned fd_details;   /* enum fd_detail */
};

struct emitter;

/* Decodes one thread's calls, one at a time, and keeps what a call's exit needs from its entry. */
struct decoder;

/* The decoder owns OUT. */
struct decoder *decoder_new(struct emitter *out);
void decoder_free(struct decoder *d);

/*
 * The arguments that are known on entry, without the call's name or parentheses. Returns false if
 * more of them wait for the exit. OPTIONS must last until the call's result has been decoded.
 */
bool decode_entry(struct decoder *d, const struct event *entry,
		  const struct decode_options *options);
/* The other arguments. For a call that did not return, it only closes what JSON has open. */
void decode_exit(struct decoder *d, const struct event *exit);
/* What follows "= " for a CALL_RETURNED: a value, "-1 ENOENT (...)" or "? ERESTARTSYS (...)". */
void decode_result(struct decoder *d, const struct event *exit);

/* The siginfo of an EVENT_SIGNAL, with its braces. */
void decode_signal(struct decoder *d, const struct event *signal,
		   const struct decode_options *options);

#endif
