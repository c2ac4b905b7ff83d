/* Whose stack an address is on, and where that thread is, found without stopping it. */
#pragma once

#include "base/map.h"
#include "locks/names/path.h"
#include "locks/variables.h"
#include "symbols/maps/address_space.h"

/* What has been learned about regions. All zero to begin with. */
struct stack_hints {
	struct map by_region;
};

struct stack_question {
	const struct waiter_view *waiter; /* With registers. */
	struct address_space *space;
	remote_ptr address;
	struct region region;
	bool is_main_stack;
	uint64_t deadline; /* Until then, a thread that runs is waited for. */
};

enum stack_answer {
	STACK_OF_NONE,
	STACK_OF_RESTING, /* The owner's registers are set. */
	STACK_OF_RUNNING, /* Its tid is set, to 0 if it is not known. */
};

void stack_hints_release(struct stack_hints *hints);

enum stack_answer threads_find_owner(struct stack_hints *hints,
				     const struct stack_question *question,
				     struct thread_registers *owner);

/* The registers of a thread of WAITER's process, or just its sp and ip. False if it is running. */
bool threads_get_registers(const struct waiter_view *waiter, pid_t tid,
			   struct unwind_registers *registers);

/* Keeps the roles of REGISTERS, and makes all values but these two unknown. */
void threads_set_position(struct unwind_registers *registers, remote_ptr sp, remote_ptr ip,
			  bool follows_call);

/* Whether thread TID is, again or still, at SP and IP. */
bool threads_is_at(const struct waiter_view *waiter, pid_t tid, remote_ptr sp, remote_ptr ip);

/* Where libc keeps TID above the stack in REGION. The kernel clears it when the thread ends. */
bool threads_find_mark(struct source *memory, const struct region *region, pid_t tid,
		       struct clue *mark);
