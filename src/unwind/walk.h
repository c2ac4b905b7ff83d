/* One walk up a stack: the steps from a machine frame to its caller, and the frames so far. */
#pragma once

#include "base/memory.h"
#include "unwind/site.h"

struct walk {
	struct address_space *space;
	struct cursor cursor;
	remote_ptr ip, sp;
	enum arrival arrival;
	unsigned signal_frames;
	bool has_no_frame;  /* Although it has made a call. */
	bool sp_is_too_low; /* Where a frame pointer may lie anywhere in its frame. */
	const struct unwind_registers *copied; /* The first frame's, if the stack is a copy. */
};

struct frame_list {
	const struct frame **frames;
	size_t count, capacity;
};

static inline void frame_list_add(struct frame_list *list, const struct frame *frame)
{
	if (list->count == list->capacity)
		list->frames = array_grow(list->frames, list->count, &list->capacity,
					  sizeof(const struct frame *));
	list->frames[list->count++] = frame;
}

enum walk_result {
	WALK_STEPPED,
	WALK_ENDED,
	WALK_STUCK,
};

/* In these, SITE is that of the walk's ip, or NULL if no code is mapped there. */
void walk_add_frames(const struct walk *walk, const struct site *site, struct frame_list *list);
bool walk_step(struct walk *walk, const struct site *site);
/* After a step has failed: whether that is because the frame has no caller. */
bool walk_is_at_first_frame(const struct walk *walk, const struct site *site);

static inline enum walk_result walk_leave_frame(struct walk *walk, const struct site *site,
						struct frame_list *list)
{
	walk_add_frames(walk, site, list);
	if (site && site->way_out == WAY_NONE_NEEDED)
		return WALK_ENDED;
	if (walk_step(walk, site))
		return WALK_STEPPED;
	return walk_is_at_first_frame(walk, site) ? WALK_ENDED : WALK_STUCK;
}

/* Finds what the rule of SITE needs, and the walk lacks. */
void walk_recover_registers(struct walk *walk, const struct site *site);
/* 0 without a symbol. */
remote_ptr walk_function_start(const struct walk *walk, const struct site *site);

/* Goes on from a frame that a runtime has found. Other registers are lost, and so is an FP of 0. */
void walk_jump(struct walk *walk, remote_ptr ip, remote_ptr sp, remote_ptr fp);
/* Out of generated code that is about to return, as a trampoline is. */
bool walk_step_if_returning(struct walk *walk);
