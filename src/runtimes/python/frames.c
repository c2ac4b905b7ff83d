/*
 * A thread's chain of frames.
 *
 * Each run of the evaluation loop leaves a mark in its native frame: a cframe, or since 3.12 an
 * entry frame. Their addresses tell which thread a state belongs to, and where its frames go.
 */
#include "runtimes/python/interpreter.h"

#define FRAME_LIMIT 65536
#define THREAD_STATE_LIMIT 32768
#define OWNED_BY_NATIVE_CODE 3

static bool is_entry_frame(const struct reader *r, remote_ptr frame)
{
	return r->python->minor >= 12 &&
	       peek_number(r->look, frame + r->at->frame_owner, 1) >= OWNED_BY_NATIVE_CODE;
}

void next_frame(const struct reader *r, struct frame_cursor *cursor)
{
	unsigned minor = r->python->minor;

	if (minor == 10 ||
	    (minor == 11 && peek_number(r->look, cursor->frame + r->at->frame_owner, 1)))
		cursor->mark = peek_word(r->look, cursor->mark + r->at->previous_mark);
	cursor->frame = ++cursor->steps < FRAME_LIMIT
				? peek_word(r->look, cursor->frame + r->at->previous_frame)
				: 0;
}

static struct frame_cursor top_of(const struct reader *r, remote_ptr thread)
{
	const struct python_layout *at = r->at;
	remote_ptr mark = at->thread_mark ? peek_word(r->look, thread + at->thread_mark) : 0;

	return (struct frame_cursor){thread,
				     peek_word(r->look, at->thread_frame ? thread + at->thread_frame
									 : mark + at->mark_frame),
				     mark, 0};
}

static bool is_on(struct stack_range stack, remote_ptr address)
{
	return stack.low <= address && address < stack.high;
}

static bool runs_on(const struct reader *r, remote_ptr thread, struct stack_range stack)
{
	struct frame_cursor cursor = top_of(r, thread);

	while (!cursor.mark && cursor.frame && !is_entry_frame(r, cursor.frame))
		next_frame(r, &cursor);
	return is_on(stack, cursor.mark ? cursor.mark : cursor.frame);
}

static remote_ptr search_threads(const struct reader *r, struct stack_range stack)
{
	const struct look *look = r->look;
	unsigned steps = 0;

	for (remote_ptr interpreter =
		     peek_word(look, r->python->runtime + r->at->first_interpreter);
	     interpreter && steps++ < THREAD_STATE_LIMIT;
	     interpreter = peek_word(look, interpreter + r->at->next_interpreter)) {
		for (remote_ptr thread = peek_word(look, interpreter + r->at->first_thread);
		     thread && steps++ < THREAD_STATE_LIMIT;
		     thread = peek_word(look, thread + r->at->next_thread)) {
			if (runs_on(r, thread, stack))
				return thread;
		}
	}
	return 0;
}

struct frame_cursor first_frame(const struct reader *r, struct stack_range stack)
{
	struct map *hints = &r->python->thread_states;
	remote_ptr thread = (uintptr_t)map_get(hints, (uint64_t)r->look->tid);

	begin_look_at_codes(r->python);
	if (!thread || !runs_on(r, thread, stack))
		thread = search_threads(r, stack);
	if (!thread)
		return (struct frame_cursor){0};
	if (hints->count == THREAD_STATE_LIMIT)
		map_release(hints, NULL);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the map only holds it. */
	map_put(hints, (uint64_t)r->look->tid, (void *)(uintptr_t)thread);
	return top_of(r, thread);
}

void python_list_frames(struct python *python, const struct look *look, struct stack_range stack,
			struct buffer *frames)
{
	struct reader r = reader_for(python, look);
	size_t placed = frames->length;
	remote_ptr anchor = 0;

	for (struct frame_cursor at = first_frame(&r, stack); at.frame; next_frame(&r, &at)) {
		bool is_entry = is_entry_frame(&r, at.frame);
		remote_ptr mark = python->minor < 12 ? at.mark : is_entry ? at.frame : 0;
		struct language_frame found;

		if (!is_entry && describe_python_frame(&r, at.frame, &found))
			buffer_add(frames, &found, sizeof found);
		/* A generator that is being thrown into is in the chain, but has no mark. */
		anchor = mark > anchor && is_on(stack, mark) ? mark : anchor;
		for (; mark && placed < frames->length; placed += sizeof found)
			((struct language_frame *)(frames->data + placed))->anchor = anchor;
	}
}

bool frame_is_in(const struct reader *r, remote_ptr frame, const char *file, const char *function)
{
	struct language_frame found;

	if (!describe_python_frame(r, frame, &found) || !found.file)
		return false;

	struct bytes path = bytes_of(found.file);

	return bytes_remove_suffix(&path, file) &&
	       (!function || strcmp(found.function, function) == 0);
}

bool python_thread_name(struct python *python, const struct look *look, struct stack_range stack,
			struct buffer *name)
{
	struct reader r = reader_for(python, look);

	for (struct frame_cursor at = first_frame(&r, stack); at.frame; next_frame(&r, &at)) {
		if (frame_is_in(&r, at.frame, "/threading.py", "_bootstrap")) {
			remote_ptr self = reference_at(&r, at.frame + r.at->frame_locals);

			return add_string(&r, item_named(&r, attributes_of(&r, self), "_name"),
					  name);
		}
	}
	return false;
}
