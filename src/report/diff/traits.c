#include "report/diff/traits.h"

#include "abi/names.h"

#include <errno.h>

static enum regularity regularity_of(const struct call *call)
{
	return call_has(call, CALL_CONTENDED)          ? CONTENDED
	       : call_has(call, CALL_IRREGULAR)        ? IRREGULAR
	       : call_has(call, CALL_REGULAR_IF_ALONE) ? REGULAR_IF_ALONE
						       : REGULAR;
}

enum direction_of_data direction_of(const struct call *call)
{
	bool is_copy = call_takes(call, ARG_FROM) && call_takes(call, ARG_TO);

	/* Of the copies, only those that may wait for a socket depend on timing. */
	if (call_has(call, CALL_UNCOUNTED) || (is_copy && !call_has(call, CALL_EINTR)))
		return MOVES_NOTHING;
	return syscall_register_of(call->syscall, ARG_FROM) == 0 ? READS
	       : call_takes(call, ARG_TO)                        ? WRITES
								 : MOVES_NOTHING;
}

static bool is_transient(const struct call *call, bool may_block)
{
	/* Its result is whatever the interrupted code had in that register. */
	if (call_has(call, CALL_SIGRETURN))
		return true;
	if (call->tampered & TAMPERED_RESULT)
		return false;
	switch (call->error) {
	case EAGAIN:
		return may_block && !call_has(call, CALL_FORKS) && !call_is(call, "flock");
	case ETIMEDOUT:
		return call_has(call, CALL_CONTENDED);
	case ESRCH:
		return call_has(call, CALL_KILLS);
	case ENOTCONN:
		return call_is(call, "shutdown");
	case EINTR:
	case EINPROGRESS:
	case ECHILD:
		return true;
	default:
		return errno_means_restart(call->error);
	}
}

struct call_timing timing_of(const struct call *call, bool is_on_plain_file)
{
	enum direction_of_data direction = direction_of(call);
	bool is_stream = direction && !is_on_plain_file;
	struct call_timing timing = {
		.regularity = regularity_of(call),
		.waits = is_stream || call_has(call, CALL_WAITS) || call_has(call, CALL_POLLS) ||
			 call_has(call, CALL_FORKS),
	};

	/* A reader gets whatever has arrived. */
	if (is_stream)
		timing.regularity = direction == READS ? IRREGULAR : REGULAR_IF_ALONE;
	if (call->state != CALL_RETURNED) {
		timing.waits = true;
		return timing;
	}
	timing.sleeps = call_has(call, CALL_SLEEPS) ||
			(call_has(call, CALL_POLLS) && call->result == 0) ||
			(call_has(call, CALL_CONTENDED) && call->error == ETIMEDOUT);
	if (!call->error || !is_transient(call, timing.waits))
		timing.error = call->error;
	else if (timing.regularity < IRREGULAR)
		timing.regularity = IRREGULAR;
	timing.waits &= !timing.sleeps;
	return timing;
}
