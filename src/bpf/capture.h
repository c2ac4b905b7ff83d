/*
 * The BPF engine: the header of bpf/ that other folders include.
 *
 * Programs in the kernel copy into a ring what the decoders will ask about each call. The engine
 * reads the ring and publishes the calls, each with a source that answers from the copy. With
 * --no-stop it follows the threads' lives in the same way. With --fast, ptrace does that, and tells
 * it of them.
 */
#pragma once

#include "bpf/options.h"
#include "event/publisher.h"

struct capture;
struct unwinder;

/* Ends the program, in one line that starts with OPTION, if the engine cannot run here. */
void capture_require_support(const struct capture_options *options, const char *option);

/*
 * Ends the program if the kernel refuses. UNWINDER is NULL without stacks. LAUNCHER is the process
 * that will become the command, or 0.
 */
struct capture *capture_new(const struct capture_options *options, struct publisher *publisher,
			    struct unwinder *unwinder, pid_t launcher, const pid_t *pids,
			    size_t pid_count);
/* After the sink is finished: it may own frames that the reports show. */
void capture_free(struct capture *capture);

/* Publishes all that happened before that moment. */
void capture_catch_up(struct capture *capture, uint64_t until_ns);
/* Publishes some of what has come. Returns when to call again, which is NOW_NS if more is left. */
uint64_t capture_keep_up(struct capture *capture, uint64_t now_ns);
/* Captures no more, and publishes what is left. */
void capture_stop(struct capture *capture);
/* How many selected calls have returned, up to the limit. */
uint64_t capture_returned_calls(const struct capture *capture);

/* With --no-stop. The first gives false, and says why, for an id that cannot be traced. */
bool capture_attach(struct capture *capture, pid_t tid, enum thread_origin origin,
		    const char *name);
void capture_attach_descendants(struct capture *capture, pid_t ancestor);
bool capture_has_threads(const struct capture *capture);
/* Until that moment, a signal, or the ring needs reading. */
void capture_await(struct capture *capture, uint64_t until_ns);

/* With --fast. Each of these is for a stopped thread, after capture_catch_up. */
struct bpf_thread *capture_add_thread(struct capture *capture, pid_t tid);
void capture_remove_thread(struct capture *capture, struct bpf_thread *thread);
/* Its execve has succeeded, and it is now called TID. */
void capture_note_exec(struct capture *capture, struct bpf_thread *thread, pid_t tid);
void capture_cut_short(struct capture *capture, struct bpf_thread *thread, enum call_state state);
/* Publishes an entry of thread TID that is held back. */
void capture_show_entry(struct capture *capture, pid_t tid);
