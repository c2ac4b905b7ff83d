#include "locks/names/threads.h"

#include "base/clock.h"
#include "base/memory.h"
#include "proc/threads.h"

#define HINT_LIMIT 4096
#define GUARD_SIZE_LIMIT (UINT64_C(1) << 20)
#define SMALL_STACK_SIZE (UINT64_C(128) << 10)
#define CONTROL_BLOCK_SIZE 4096
#define PAUSE_NS (100 * NS_PER_US)

struct hint {
	pid_t tid; /* 0 if the region was no thread's stack. */
	uint64_t time;
};

void stack_hints_release(struct stack_hints *hints)
{
	map_release(&hints->by_region, free);
}

void threads_set_position(struct unwind_registers *registers, remote_ptr sp, remote_ptr ip,
			  bool follows_call)
{
	registers->in_syscall = follows_call;
	registers->unknown = ~(UINT64_C(1) << registers->sp | UINT64_C(1) << registers->ip);
	registers->value[registers->sp] = sp;
	registers->value[registers->ip] = ip;
}

/* The file has "running", or the call's number, or -1, and at its end the sp and the ip. */
static bool read_position(pid_t tid, struct unwind_registers *registers)
{
	AUTO_BUFFER struct buffer text = {0};

	if (proc_read(tid, "syscall", &text) != 0)
		return false;

	const char *line = buffer_string(&text), *ip = strrchr(line, ' ');
	const char *sp = ip ? memrchr(line, ' ', (size_t)(ip - line)) : NULL;
	if (!sp)
		return false;
	threads_set_position(registers, strtoull(sp, NULL, 16), strtoull(ip, NULL, 16),
			     line[0] != '-');
	return true;
}

bool threads_get_registers(const struct waiter_view *waiter, pid_t tid,
			   struct unwind_registers *registers)
{
	if (!waiter->registers)
		return false;
	*registers = *waiter->registers;
	if (tid == waiter->tid)
		return true;
	for (size_t i = 0; i < waiter->thread_count; i++) {
		if (waiter->threads[i].tid == tid) {
			*registers = waiter->threads[i].registers;
			return true;
		}
	}
	return !waiter->thread_count && read_position(tid, registers);
}

bool threads_is_at(const struct waiter_view *waiter, pid_t tid, remote_ptr sp, remote_ptr ip)
{
	struct unwind_registers now;

	return threads_get_registers(waiter, tid, &now) && now.value[now.sp] == sp &&
	       now.value[now.ip] == ip;
}

bool threads_find_mark(struct source *memory, const struct region *region, pid_t tid,
		       struct clue *mark)
{
	uint32_t words[CONTROL_BLOCK_SIZE / sizeof(uint32_t)],
		id = (uint32_t)proc_own_id(tid, "NSpid");
	remote_ptr start = region->end - sizeof words;
	size_t found = 0;

	for (size_t i = memory->read(memory, start, words, sizeof words) / sizeof *words; i--;) {
		if (words[i] == id && !found++)
			*mark = (struct clue){start + i * sizeof id, id, .size = sizeof id};
	}
	/* A small id may be there by chance too. */
	return found == 1;
}

/* A region may hold several stacks, so the owner is the nearest below the address. */
static void consider(const struct stack_question *question, const struct thread_registers *thread,
		     struct thread_registers *owner)
{
	remote_ptr sp = thread->registers.value[thread->registers.sp];

	if (sp >= question->region.start && sp <= question->address &&
	    (!owner->tid || sp > owner->registers.value[owner->registers.sp]))
		*owner = *thread;
}

static enum stack_answer ask_thread(const struct stack_question *question, pid_t tid,
				    struct thread_registers *owner)
{
	struct thread_registers thread = {.tid = tid};

	if (!threads_get_registers(question->waiter, tid, &thread.registers))
		return STACK_OF_RUNNING;
	consider(question, &thread, owner);
	return owner->tid ? STACK_OF_RESTING : STACK_OF_NONE;
}

/* Sets *LIKELY to a running thread that is known to own the region. */
static enum stack_answer ask_all(const struct stack_question *question,
				 struct thread_registers *owner, pid_t *likely)
{
	AUTO_FREE pid_t *threads = proc_list_threads(question->waiter->tid);
	bool some_run = false;

	for (const pid_t *tid = threads; *tid; tid++) {
		if (ask_thread(question, *tid, owner) == STACK_OF_RUNNING) {
			some_run = true;
			if (question->is_main_stack ||
			    threads_find_mark(question->waiter->memory, &question->region, *tid,
					      &(struct clue){0}))
				*likely = *tid;
		}
		/* The main thread is listed first. */
		if (question->is_main_stack)
			break;
	}
	if (owner->tid)
		return STACK_OF_RESTING;
	return some_run ? STACK_OF_RUNNING : STACK_OF_NONE;
}

static bool looks_like_stack(const struct stack_question *question)
{
	struct source *memory = question->waiter->memory;
	struct region guard;
	char byte;

	return question->is_main_stack ||
	       (address_space_region(question->space, question->region.start - 1, &guard, NULL) &&
		!guard.inode && guard.end - guard.start <= GUARD_SIZE_LIMIT &&
		!memory->read(memory, guard.start, &byte, 1));
}

static struct hint *hint_for(struct stack_hints *hints, const struct stack_question *question)
{
	/* The main stack grows down, and a heap up. */
	uint64_t key = (question->is_main_stack ? 0 : question->region.start) +
		       address_space_id(question->space);
	struct hint *hint = map_get(&hints->by_region, key);

	if (hint)
		return hint;
	if (hints->by_region.count == HINT_LIMIT)
		stack_hints_release(hints);
	hint = xcalloc(1, sizeof *hint);
	map_put(&hints->by_region, key, hint);
	return hint;
}

static enum stack_answer await_rest(const struct stack_question *question, pid_t tid,
				    struct thread_registers *owner)
{
	enum stack_answer answer = STACK_OF_RUNNING;

	while (answer == STACK_OF_RUNNING && clock_ns(CLOCK_MONOTONIC) < question->deadline) {
		nanosleep(&(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
		answer = ask_thread(question, tid, owner);
	}
	if (answer == STACK_OF_RUNNING)
		owner->tid = tid;
	return answer;
}

/* Whether TID is the owner, and too near the region's end for another stack to lie above. */
static bool is_sure_owner(const struct stack_question *question, pid_t tid,
			  struct thread_registers *owner)
{
	return ask_thread(question, tid, owner) == STACK_OF_RESTING &&
	       question->region.end - owner->registers.value[owner->registers.sp] <
		       SMALL_STACK_SIZE;
}

static enum stack_answer ask_kernel(struct hint *hint, const struct stack_question *question,
				    struct thread_registers *owner)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	pid_t likely = 0;

	if (hint->tid && is_sure_owner(question, hint->tid, owner))
		return STACK_OF_RESTING;

	bool is_stack = looks_like_stack(question);
	if (!is_stack && !hint->tid && hint->time && now - hint->time < NS_PER_SECOND)
		return STACK_OF_NONE;

	enum stack_answer answer = ask_all(question, owner, &likely);
	if (answer == STACK_OF_RUNNING && !is_stack)
		answer = STACK_OF_NONE;
	if (answer == STACK_OF_RUNNING && likely)
		answer = await_rest(question, likely, owner);
	*hint = (struct hint){owner->tid, now};
	return answer;
}

enum stack_answer threads_find_owner(struct stack_hints *hints,
				     const struct stack_question *question,
				     struct thread_registers *owner)
{
	const struct waiter_view *waiter = question->waiter;

	owner->tid = 0;
	if (is_sure_owner(question, waiter->tid, owner))
		return STACK_OF_RESTING;
	if (!waiter->thread_count)
		return ask_kernel(hint_for(hints, question), question, owner);
	for (size_t i = 0; i < waiter->thread_count; i++)
		consider(question, &waiter->threads[i], owner);
	return owner->tid ? STACK_OF_RESTING : STACK_OF_NONE;
}
