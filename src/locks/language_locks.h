/* Python's locks and Java's monitors, of which the futex word tells little or nothing. */
#pragma once

#include "locks/classify.h"
#include "locks/variables.h"

/*
 * If WAITER waits for one, changes the VERDICT's lock and adds its NAME. OWN_ID is its tid as its
 * process sees it.
 */
void language_lock_find(struct unwinder *unwinder, const struct waiter_view *waiter, pid_t own_id,
			const struct evidence *evidence, struct verdict *verdict,
			struct buffer *name);
