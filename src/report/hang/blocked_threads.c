#include "report/hang/blocked_threads.h"

#include "abi/names.h"
#include "base/hash.h"
#include "base/memory.h"
#include "emit/json.h"
#include "emit/text.h"
#include "locks/futex_wait.h"
#include "report/json_events.h"

static void forget_lock(struct blocked_thread *thread)
{
	free((char *)thread->lock.name);
	free((char *)thread->lock.site);
	thread->lock = (struct lock_wait){0};
	thread->has_lock = false;
}

static void forget_activity(struct blocked_thread *thread)
{
	forget_lock(thread);
	thread->in_call = false;
	thread->stack.known = NULL;
	thread->call.length = 0;
}

static void free_thread(void *pointer)
{
	struct blocked_thread *thread = pointer;

	if (!thread)
		return;
	forget_lock(thread);
	decoder_free(thread->decoder);
	buffer_release(&thread->call);
	buffer_release(&thread->stack.frames);
	resources_release(&thread->resources);
	buffer_release(&thread->command_line);
	free(thread->given_name);
	free(thread->name);
	free(thread);
}

static struct blocked_thread *add_thread(struct blocked_threads *threads, const struct event *event)
{
	struct blocked_thread *thread = xcalloc(1, sizeof *thread);
	struct source *source = event->source;
	struct bytes value;

	thread->tid = event->tid;
	thread->process = event->thread->process;
	if (source->fact(source, FACT_THREAD_STATE, 0, &value) && value.length == 1)
		thread->state = (char)value.data[0];
	if (source->fact(source, FACT_GIVEN_NAME, 0, &value))
		thread->given_name = xstrndup((const char *)value.data, value.length);
	if (source->fact(source, FACT_COMMAND_LINE, 0, &value))
		buffer_add(&thread->command_line, value.data, value.length);
	thread->was_followed = thread->state && event->attached.origin == ORIGIN_FORKED;
	thread->decoder = decoder_new(
		threads->as_json ? json_emitter_new(&thread->call)
				 : text_emitter_new(&thread->call, &threads->format->style));
	free_thread(map_remove(&threads->by_tid, (uint64_t)event->tid));
	map_put(&threads->by_tid, (uint64_t)event->tid, thread);
	return thread;
}

static void set_lock(struct blocked_thread *thread, const struct lock_wait *lock)
{
	forget_lock(thread);
	thread->has_lock = true;
	thread->lock = *lock;
	thread->lock.name = lock->name ? xstrdup(lock->name) : NULL;
	thread->lock.site = lock->site ? xstrdup(lock->site) : NULL;
}

static void take_lock(struct blocked_thread *thread, const struct event *entry)
{
	const struct call *call = entry->call;
	struct futex_wait wait = {.word = call->lock->address, .has_timeout = true};

	/* Only a timed wait is continued by restart_syscall. */
	if (!call_has(call, CALL_CONTINUES))
		futex_wait_of(call, entry->source, &wait);
	set_lock(thread, call->lock);
	thread->holder_seen_ns = entry->monotonic_ns;
	thread->futex_word = wait.word;
	/* These two have time-outs only to look again, and the wait goes on. */
	thread->timed = wait.has_timeout && call->lock->kind != LOCK_GIL &&
			call->lock->kind != LOCK_MONITOR;
	thread->lock_is_private = wait.is_private;
}

/* An rwlock has several words, a monitor parks each waiter apart, and shared memory moves. */
static bool may_be_woken_by(const struct blocked_thread *waiter, remote_ptr word)
{
	const remote_ptr largest_lock = 64;

	return word - waiter->lock.address < largest_lock || !waiter->lock_is_private ||
	       waiter->lock.kind == LOCK_MONITOR;
}

/*
 * In a trace, a holder is the one at the start of the wait. A wake-up means that it has let go,
 * and a later waiter has seen who came next.
 */
static void update_holders(struct blocked_threads *threads, const struct blocked_thread *caller,
			   const struct call *call)
{
	MAP_FOR_EACH(&threads->by_tid, struct blocked_thread, thread) {
		if (!thread->has_lock || thread->lock.kind == LOCK_JOIN)
			continue;
		if (thread->futex_word == call->args[0] && thread->process == caller->process) {
			thread->lock.holder = call->lock ? call->lock->holder : 0;
			thread->holder_seen_ns = call->entered_ns;
		} else if (!call->lock && thread->lock.holder == caller->tid &&
			   may_be_woken_by(thread, call->args[0])) {
			thread->lock.holder = 0;
		}
	}
}

/* Their decoders wait for the exit too, but only for the result. */
static bool shows_all_on_entry(const struct call *call)
{
	return call_has(call, CALL_POLLFDS) || call_has(call, CALL_FD_SETS);
}

static void decode_call(const struct blocked_threads *threads, struct blocked_thread *thread,
			const struct event *entry)
{
	struct buffer *text = &thread->call;
	struct call cut_short = *entry->call;
	struct event exit = *entry;

	thread->options = format_options_for(threads->format, entry->call);
	if (threads->as_json) {
		json_add_call_identity(text, threads->format, entry);
	} else {
		format_call_name(text, cut_short.syscall, cut_short.number);
		buffer_add_char(text, '(');
	}

	bool complete = decode_entry(thread->decoder, entry, &thread->options);
	cut_short.state = CALL_DETACHED;
	exit.kind = EVENT_CALL_EXIT;
	exit.call = &cut_short;
	decode_exit(thread->decoder, &exit);
	if (!threads->as_json && !complete && !shows_all_on_entry(entry->call))
		buffer_add_text(text, text->data[text->length - 1] == '(' ? "..." : ", ...");
	buffer_add_text(text, threads->as_json ? "" : ")");
}

static void keep_stack(const struct blocked_threads *threads, struct kept_stack *kept,
		       const struct event *event)
{
	if (threads->is_full)
		stack_keep(kept, event->source->stack(event->source));
	else
		stack_keep_folded(kept, event->source->stack(event->source));
}

static void free_task_group(void *pointer)
{
	struct task_group *group = pointer;

	free(group->state);
	free(group->awaited);
	buffer_release(&group->stack.frames);
	buffer_release(&group->names);
	free(group);
}

static void add_task(struct blocked_threads *threads, const struct blocked_thread *thread,
		     const struct event *event)
{
	const struct language_task *task = event->task;
	const struct stack *stack = event->source->stack(event->source);
	uint64_t hash =
		hash_mix_text(hash_mix_text(hash_mix(task->is_goroutine, (uint64_t)thread->process),
					    task->state, SIZE_MAX),
			      task->awaited, SIZE_MAX);

	for (size_t i = 0; stack && i < stack->count; i++)
		hash = hash_mix(hash, stack->frames[i]->id);

	struct task_group *group = map_get(&threads->task_groups, hash);

	if (!group) {
		group = xcalloc(1, sizeof *group);
		group->process = thread->process;
		group->are_goroutines = task->is_goroutine;
		group->state = task->state ? xstrdup(task->state) : NULL;
		group->awaited = task->awaited ? xstrdup(task->awaited) : NULL;
		stack_keep(&group->stack, stack);
		map_put(&threads->task_groups, hash, group);
		buffer_add(&threads->groups_in_order, &group, sizeof(struct task_group *));
	}
	group->count++;
	if (task->name)
		buffer_add_text(&group->names, task->name);
	else
		buffer_add_unsigned(&group->names, task->id);
	buffer_add_char(&group->names, '\0');
}

static void enter_call(struct blocked_threads *threads, struct blocked_thread *thread,
		       const struct event *event)
{
	const struct call *call = event->call;

	thread->interrupted = false;
	if (thread->in_call && call_has(call, CALL_CONTINUES))
		return;
	forget_activity(thread);
	if (call_has(call, CALL_EXITS))
		return;
	if (!thread->state && call_has(call, CALL_FUTEX))
		update_holders(threads, thread, call);
	thread->in_call = true;
	thread->syscall = call->syscall;
	thread->entered_ns = event->monotonic_ns;
	decode_call(threads, thread, event);
	keep_stack(threads, &thread->stack, event);
	if (call->lock)
		take_lock(thread, event);
}

static void leave_call(struct blocked_thread *thread, const struct event *exit)
{
	const struct call *call = exit->call;

	if (thread->has_lock && call->lock && call->lock->holder_is_last) {
		set_lock(thread, call->lock);
		thread->holder_seen_ns = exit->monotonic_ns;
	}
	if (call->state != CALL_RETURNED)
		return;
	if (errno_means_restart(call->error))
		thread->interrupted = true;
	else
		forget_activity(thread);
}

static void end_thread(struct blocked_threads *threads, struct blocked_thread *thread,
		       const struct event *event)
{
	bool died_of_signal =
		event->kind == EVENT_KILLED && event->signal.number == thread->last_signal;

	if (thread->interrupted && !died_of_signal)
		forget_activity(thread);
	if (event->kind == EVENT_DETACHED)
		return;
	if (thread->in_call)
		thread->ended = true;
	else
		free_thread(map_remove(&threads->by_tid, (uint64_t)thread->tid));
}

void blocked_threads_accept(struct blocked_threads *threads, const struct event *event)
{
	struct blocked_thread *thread = event->kind == EVENT_ATTACHED
						? add_thread(threads, event)
						: map_get(&threads->by_tid, (uint64_t)event->tid);

	if (event->thread->name_was_read) {
		free(thread->name);
		thread->name = xstrdup(event->thread->identity.name);
	}
	if (event->kind == EVENT_CALL_ENTRY) {
		enter_call(threads, thread, event);
	} else if (event->kind == EVENT_CALL_EXIT) {
		leave_call(thread, event);
	} else if (event->kind == EVENT_SIGNAL) {
		thread->last_signal = event->signal.number;
	} else if (event->kind == EVENT_SAMPLE && thread->state) {
		keep_stack(threads, &thread->stack, event);
	} else if (event->kind == EVENT_WAIT) {
		resources_add(&thread->resources, event->resource);
	} else if (event->kind == EVENT_TASK) {
		add_task(threads, thread, event);
	} else if (event_is(event, EVENT_ENDS_THREAD)) {
		end_thread(threads, thread, event);
	} else if (event->kind == EVENT_SUPERSEDED) {
		forget_activity(thread);
		free_thread(map_remove(&threads->by_tid, (uint64_t)event->former_tid));
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct blocked_thread *a = *(struct blocked_thread *const *)left;
	const struct blocked_thread *b = *(struct blocked_thread *const *)right;

	if (a->process != b->process)
		return a->process < b->process ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

struct blocked_thread **blocked_threads_sorted(const struct blocked_threads *threads)
{
	struct blocked_thread **all =
		xcalloc(threads->by_tid.count + 1, sizeof(struct blocked_thread *));
	size_t count = 0;

	MAP_FOR_EACH(&threads->by_tid, struct blocked_thread, thread)
		all[count++] = thread;
	qsort(all, count, sizeof(struct blocked_thread *), compare_threads);
	return all;
}

void blocked_threads_release(struct blocked_threads *threads)
{
	map_release(&threads->by_tid, free_thread);
	map_release(&threads->task_groups, free_task_group);
	buffer_release(&threads->groups_in_order);
}

const char *blocked_thread_state(const struct blocked_thread *thread)
{
	if (thread->ended)
		return "ended";
	switch (thread->state) {
	case 'R':
		return "running";
	case 'D':
		return "uninterruptible";
	case 'T':
		return "stopped";
	default:
		return thread->in_call ? "blocked" : "unknown";
	}
}
