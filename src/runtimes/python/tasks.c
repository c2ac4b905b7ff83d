/* The tasks of asyncio. Its C module exports no layouts, so objects are told by their types. */
#include "base/memory.h"
#include "runtimes/python/interpreter.h"

#include <inttypes.h>

#define TASK_LIMIT 100000
#define AWAIT_DEPTH_LIMIT 256
#define TASK_WORDS 32
#define THREAD_STATE_WORDS 256

/* Words after the head. */
enum {
	MODULE_DICT = 0,
	WEAK_REFERENT = 0,
	GENERATOR_FRAME_3_10 = 0,
	INTEGER_DIGIT = 1,
	SET_MASK = 2,
	SET_TABLE = 3,
};

/* A task has the future that it waits for, its coroutine and its name in a row. 0 if it is none. */
static uint64_t coroutine_word(const struct reader *r, remote_ptr task)
{
	for (uint64_t i = 1; has_type(r, task, "_asyncio.Task") && i < TASK_WORDS; i++) {
		if (has_type(r, object_word(r, task, i), "coroutine"))
			return i;
	}
	return 0;
}

/* Since 3.12, a task that was given no name has only its number. */
static void add_task_name(const struct reader *r, remote_ptr task, struct buffer *text)
{
	remote_ptr name = object_word(r, task, coroutine_word(r, task) + 1);

	if (!add_string(r, name, text) && has_type(r, name, "int"))
		buffer_printf(text, "Task-%" PRIu32, (uint32_t)object_word(r, name, INTEGER_DIGIT));
}

static const char *describe_awaited(const struct reader *r, remote_ptr future, struct buffer *text)
{
	if (coroutine_word(r, future))
		add_task_name(r, future, text);
	else if (future)
		buffer_add_text(text,
				has_type(r, future, "_GatheringFuture") ? "gather()" : "a future");
	return future ? buffer_string(text) : NULL;
}

/* What a suspended frame awaits is on top of its stack. */
static remote_ptr top_of_stack(const struct reader *r, remote_ptr frame)
{
	const struct look *look = r->look;
	const uint64_t word = sizeof(uint64_t);
	remote_ptr end = r->python->minor == 10
				 ? peek_word(look, frame + 64) + peek_int(look, frame + 80) * word
			 : r->python->minor < 14
				 ? frame + r->at->frame_locals + peek_int(look, frame + 64) * word
				 : peek_word(look, frame + 64);

	return reference_at(r, end - word);
}

/* Returns how many, from the outermost. */
static size_t list_awaits(const struct reader *r, remote_ptr coroutine, bool is_suspended,
			  struct language_frame frames[AWAIT_DEPTH_LIMIT])
{
	size_t count = 0;

	while (count < AWAIT_DEPTH_LIMIT &&
	       (has_type(r, coroutine, "coroutine") || has_type(r, coroutine, "generator"))) {
		remote_ptr frame = r->python->minor == 10
					   ? object_word(r, coroutine, GENERATOR_FRAME_3_10)
					   : coroutine + r->at->generator_frame;

		if (!describe_python_frame(r, frame, &frames[count]))
			break;
		count++;
		coroutine = is_suspended ? top_of_stack(r, frame) : 0;
	}
	return count;
}

static uint64_t state_word(const struct reader *r)
{
	return r->python->minor < 13 ? 9 : r->python->minor < 14 ? 10 : 11;
}

/* A future's state is 0 while it is pending. */
static bool is_done(const struct reader *r, remote_ptr task)
{
	return (uint32_t)object_word(r, task, state_word(r));
}

static void visit_task(const struct reader *r, remote_ptr task, struct task_visitor *visitor)
{
	AUTO_BUFFER struct buffer name = {0};
	AUTO_BUFFER struct buffer awaited = {0};
	struct language_frame frames[AWAIT_DEPTH_LIMIT];
	uint64_t word = coroutine_word(r, task);

	if (!word || is_done(r, task))
		return;

	remote_ptr future = object_word(r, task, word - 1);
	size_t count = list_awaits(r, object_word(r, task, word), future, frames);

	for (size_t i = 0; i < count / 2; i++)
		SWAP(frames[i], frames[count - 1 - i]);
	add_task_name(r, task, &name);
	/* The loop may be running. */
	if (object_word(r, task, word - 1) != future)
		future = count = 0;
	visitor->visit(
		visitor,
		&(struct found_task){.name = buffer_string(&name),
				     .state = future ? "waiting" : "runnable",
				     .awaited = describe_awaited(r, future, &awaited),
				     .frames = {(const uint8_t *)frames, count * sizeof *frames}});
}

/* Before 3.14 they are in a WeakSet of the module asyncio.tasks. */
static void visit_set(const struct reader *r, remote_ptr module, struct task_visitor *visitor)
{
	struct items globals = items_of_dict(r, object_word(r, module, MODULE_DICT));
	remote_ptr weak =
		item_named(r, globals, r->python->minor < 12 ? "_all_tasks" : "_scheduled_tasks");
	remote_ptr set = item_named(r, attributes_of(r, weak), "data");
	remote_ptr table = object_word(r, set, SET_TABLE);
	uint64_t last = min_u64(object_word(r, set, SET_MASK), 8 * (uint64_t)TASK_LIMIT);

	for (uint64_t i = 0; table && i <= last; i++)
		visit_task(r, object_word(r, peek_word(r->look, table + i * 16), WEAK_REFERENT),
			   visitor);
}

/* The distance from a task to its node, if HEAD begins a ring of tasks; else 0. */
static uint64_t node_offset(const struct reader *r, remote_ptr head)
{
	remote_ptr node = peek_word(r->look, head);

	if (node == head || peek_word(r->look, node + sizeof node) != head)
		return 0;
	for (uint64_t offset = sizeof node; offset < TASK_WORDS * sizeof node;
	     offset += sizeof node) {
		if (has_type(r, node - offset, "_asyncio.Task"))
			return offset;
	}
	return 0;
}

/* Since 3.14 they are in a ring that begins in their thread's state. */
static void visit_ring(const struct reader *r, remote_ptr thread, struct task_visitor *visitor)
{
	remote_ptr head = thread;
	uint64_t offset;

	while (!(offset = node_offset(r, head)) && head - thread < THREAD_STATE_WORDS * sizeof head)
		head += sizeof head;

	remote_ptr node = peek_word(r->look, head);

	for (unsigned i = 0; offset && node && node != head && i < TASK_LIMIT; i++) {
		visit_task(r, node - offset, visitor);
		node = peek_word(r->look, node);
	}
}

bool python_list_tasks(struct python *python, const struct look *look, struct stack_range stack,
		       struct task_visitor *visitor)
{
	struct reader r = reader_for(python, look);

	for (struct frame_cursor at = first_frame(&r, stack); at.frame; next_frame(&r, &at)) {
		if (!frame_is_in(&r, at.frame, "/asyncio/base_events.py", NULL) &&
		    !frame_is_in(&r, at.frame, "/asyncio/runners.py", NULL))
			continue;

		remote_ptr globals = peek_word(look, at.frame + r.at->frame_globals);

		if (python->minor >= 14) {
			visit_ring(&r, at.thread, visitor);
			return false;
		}
		visit_set(&r, item_named(&r, items_of_dict(&r, globals), "tasks"), visitor);
		return true;
	}
	return false;
}
