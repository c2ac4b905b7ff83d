/* HotSpot 17 and later, read by the tables that it exports for debuggers. */
#pragma once

#include "runtimes/look.h"

struct jvm;

/* NULL if the tables cannot be read yet. Free it with jvm_free. */
struct jvm *jvm_open(const struct look *look, const struct library *library);
void jvm_free(struct jvm *jvm);

struct java_position {
	remote_ptr ip, sp;
	remote_ptr fp; /* 0 if unknown. */
	bool is_interrupted;
};

enum java_step {
	JAVA_ELSEWHERE, /* The code is not the JVM's. */
	JAVA_STUCK,
	JAVA_STEPPED,
	JAVA_STEPPED_UNSEEN, /* Out of a frame that Java's own stack traces hide. */
};

/* Call before the steps of each stack. */
void jvm_begin_walk(struct jvm *jvm, const struct look *look);
/* Adds the methods at POSITION, each a struct language_frame, and moves it to the caller. */
enum java_step jvm_step(struct jvm *jvm, const struct look *look, struct java_position *position,
			struct buffer *frames);

/* OWN_ID is a thread's id as the program sees it. NAME gets the class of the monitor's object. */
bool jvm_find_monitor(struct jvm *jvm, const struct look *look, pid_t own_id,
		      struct language_lock *lock, struct buffer *name);
bool jvm_thread_name(struct jvm *jvm, const struct look *look, pid_t own_id, struct buffer *name);
/* Where that thread last left Java code. False if it is in Java code, or has run none. */
bool jvm_last_position(struct jvm *jvm, const struct look *look, pid_t own_id,
		       struct java_position *position);
