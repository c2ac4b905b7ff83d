#include "record/name_watch.h"

#include "base/clock.h"

/* For a name that is changed by a thread that we do not trace. */
#define NAME_LIFE_NS (10 * NS_PER_MS)

/* pthread_setname_np names another thread by writing to its file in /proc. */
static bool writes_name(const struct event *entry)
{
	struct bytes path;

	return call_is(entry->call, "write") &&
	       entry->source->fact(entry->source, FACT_FD_PATH, (uint32_t)entry->call->args[0],
				   &path) &&
	       bytes_remove_suffix(&path, "/comm");
}

static void look_up(const struct name_watch *watch, struct watched_name *thread,
		    const struct event *event)
{
	struct bytes name;

	if (!event->source->fact(event->source, FACT_PID_NAME, 0, &name))
		name.length = 0;
	thread->is_unwritten |= thread_name_set(&thread->name, name);
	thread->epoch = watch->epoch;
	thread->expiry_ns = event->monotonic_ns + NAME_LIFE_NS;
}

void name_watch_update(struct name_watch *watch, struct watched_name *thread,
		       const struct event *event)
{
	bool is_routine = event->kind == EVENT_CALL_ENTRY || event->kind == EVENT_MARKER;
	bool shows_name = event_can_show_name(event);
	bool wrote_name = event->kind == EVENT_CALL_EXIT && thread->is_renaming;

	if (event->kind == EVENT_CALL_ENTRY)
		thread->is_renaming = writes_name(event);
	watch->epoch += wrote_name;
	if (shows_name && (!is_routine || watch->is_blind || thread->epoch != watch->epoch ||
			   event->monotonic_ns >= thread->expiry_ns))
		look_up(watch, thread, event);
}
