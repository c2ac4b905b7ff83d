/* What one thread's call acts on: files, addresses or a descriptor, as both runs would name them.
 */
#pragma once

#include "decode/decode.h"
#include "report/diff/endpoints.h"
#include "report/diff/traits.h"

struct subjects {
	struct ledger *ledger;
	enum side side;

	/* Each name ends with a NUL. */
	struct buffer files, addresses;
	struct buffer descriptor; /* The path of the first one. */
	int fd;                   /* -1 if there is none. */

	bool is_given_addresses; /* By the kernel; otherwise the program names them. */
	struct source *source;
	struct operand_visitor operands;
	struct endpoint_listener listener;
	struct decoder *address_decoder;
};

void subjects_init(struct subjects *subjects, struct ledger *ledger, enum side side);
void subjects_release(struct subjects *subjects);

/* These also teach the ledger the run's ports, pids and temporary names. */
void subjects_enter(struct subjects *subjects, const struct event *entry);
void subjects_leave(struct subjects *subjects, const struct event *exit);
