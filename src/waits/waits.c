#include "waits/search.h"

#include <signal.h>

static void find_transfer(struct search *search)
{
	const struct call *call = search->call;

	if (call_takes(call, ARG_FROM))
		find_descriptor_wait(search, (int)call_argument(call, ARG_FROM), TO_READ);
	if (call_takes(call, ARG_TO))
		find_descriptor_wait(search, (int)call_argument(call, ARG_TO), TO_WRITE);
	if (call_has(call, CALL_ACCEPTS) || call_has(call, CALL_CONNECTS))
		find_descriptor_wait(search, (int)call->args[0],
				     call_has(call, CALL_ACCEPTS) ? TO_READ : TO_WRITE);
	/* Such as recvmmsg, whose time-out is not described. */
	if (call_has(call, CALL_MESSAGES) || call_has(call, CALL_CONNECTS))
		search->escapes |= ESCAPE_ANYONE;
}

static void find_for_call(struct search *search)
{
	const struct call *call = search->call;

	search->escapes = call_has_timeout_argument(call) ? ESCAPE_TIMEOUT : 0;
	if (call_has(call, CALL_FUTEX))
		find_shared_futex(search);
	else if (call_has(call, CALL_POLLS))
		find_polled(search);
	else if (call_has(call, CALL_REAPS) || call_has(call, CALL_FORKS) ||
		 call_has(call, CALL_SUSPENDS))
		find_children(search);
	else if (call_has(call, CALL_LOCKS))
		find_file_lock(search);
	else if (call_takes(call, ARG_SEMAPHORE_OPERATIONS))
		find_semaphore(search);
	else
		find_transfer(search);
}

/* alarm() shows nowhere, but its handler does. */
static bool may_have_timer(const struct search *search)
{
	AUTO_BUFFER struct buffer timers = {0};

	proc_read(search->waiter->process, "timers", &timers);
	return timers.length || search_catches(search, SIGALRM);
}

void waits_find(struct census *census, const struct waiter *waiter, struct resources *found)
{
	struct search search = {census, waiter, waiter->call, found, 0};

	if (waiter->call && waiter->call->syscall)
		find_for_call(&search);
	find_kernel_wait(&search);
	if (found->count && waiter->state == 'S' && may_have_timer(&search))
		search.escapes |= ESCAPE_SIGNAL;
	for (size_t i = 0; i < found->count; i++)
		found->items[i].escapes |= search.escapes;
}
