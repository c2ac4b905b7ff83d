/* Merges the frames of Python, Java and JavaScript into a walk, and follows Go between its stacks.
 */
#pragma once

#include "unwind/walk.h"

/* All zero before the first walk. */
struct languages {
	struct look look;
	bool has_heap; /* Otherwise there is only a copy of the stack. */
	remote_ptr first_sp;
	unsigned met, excused; /* A bit for each kind of runtime. */
	bool is_in_java;
	remote_ptr go_callback;
	struct buffer found; /* Each a struct language_frame. */
	struct buffer hosts; /* The interpreter's machine frames. */
	struct frame_list merged;
};

void languages_release(struct languages *languages);

void languages_begin(struct languages *languages, const struct walk *walk, pid_t tid,
		     bool has_heap);
/* As walk_leave_frame, for a site that is generated or in a runtime's file. */
enum walk_result languages_leave_frame(struct languages *languages, struct walk *walk,
				       const struct site *site, struct frame_list *list);
/* For a walk that is stuck: whether a runtime knows where to go on. */
bool languages_get_past(struct languages *languages, struct walk *walk);
void languages_end(struct languages *languages, const struct walk *walk, enum stack_end end,
		   struct frame_list *list);

/* Whether the walk has passed through an interpreter. */
static inline bool languages_met_any(const struct languages *languages)
{
	return languages->met & ~(1U << RUNTIME_GO);
}

/* FOUND are frames that no thread is running, each a struct language_frame. */
void languages_add_python(const struct look *look, struct bytes found, struct frame_list *list);
