#include "filter/selection.h"

void selection_init(struct selection *selection)
{
	*selection = (struct selection){.signals.inverted = true, .statuses = STATUS_ANY};
	syscall_set_fill(&selection->calls, true);
}

void selection_release(struct selection *selection)
{
	number_set_release(&selection->signals);
}

bool selection_wants_entry(const struct selection *selection, const struct event *entry)
{
	const struct call *call = entry->call;

	/* An unknown call might belong to any class, so no set leaves it out. */
	return !call->syscall || syscall_set_has(&selection->calls, call->abi, call->number);
}

static enum call_status status_of(const struct call *call)
{
	switch (call->state) {
	case CALL_RETURNED:
		return call->error ? STATUS_FAILED : STATUS_SUCCESSFUL;
	case CALL_UNAVAILABLE:
		return STATUS_UNAVAILABLE;
	case CALL_DETACHED:
		return STATUS_DETACHED;
	default:
		return STATUS_UNFINISHED;
	}
}

bool selection_wants_outcome(const struct selection *selection, const struct call *call)
{
	return selection->statuses & status_of(call);
}
