/* What the parts of the BPF engine share. Other folders use capture.h. */
#pragma once

#include "bpf/capture.h"
#include "bpf/captured_source.h"
#include "bpf/kernel_frames.h"
#include "bpf/loader.h"
#include "bpf/ring.h"
#include "bpf/threads.h"
#include "uring/operations.h"

struct capture {
	struct capture_options options;
	struct publisher *publisher;
	struct loaded *loaded;
	volatile struct capture_status *status;
	struct ring ring;
	int wakeups; /* An epoll instance. */
	struct thread_table threads;
	struct captured_source source;
	struct kernel_frames kernel_frames;
	struct lock_watch *locks; /* NULL without --locks. */
	struct map holding;       /* Threads with a held entry, by address. */
	struct operations operations;
	struct map
		worker_pieces; /* Each a struct buffer, by the tid of one of io_uring's threads. */
	uint64_t lost_operations;
	uint64_t latest_ns;      /* Of the events so far. */
	uint64_t last_record_ns; /* When the ring was last found to have one. */
	uint64_t returned_calls;
	uint64_t unplaced_calls, unplaced_signals,
		lost_ends; /* Of the status's, those dealt with. */
	bool has_stopped;
};

/* Its source is aimed at RECORD, which may be NULL. */
struct event capture_event(struct capture *capture, struct bpf_thread *thread, enum event_kind kind,
			   const struct ring_head *record, struct bytes chunks);

/* calls.c */
void calls_take_entry(struct capture *capture, struct bpf_thread *thread,
		      const struct ring_record *record, struct bytes chunks);
void calls_take_exit(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_exit *exit, struct bytes chunks);
void calls_release_entry(struct capture *capture, struct bpf_thread *thread);
/* RECORD says when, or is NULL for now. */
void calls_cut_short(struct capture *capture, struct bpf_thread *thread, enum call_state state,
		     const struct ring_head *record);

/* lives.c. The first is for a record of a thread that is not known. */
struct bpf_thread *lives_announce(struct capture *capture, const struct ring_head *record,
				  struct bytes chunks);
void lives_take(struct capture *capture, struct bpf_thread *thread, const struct ring_head *record,
		struct bytes chunks);
void lives_show_queued_signals(struct capture *capture, struct bpf_thread *thread);
/* Those that have ended unseen, or all. */
void lives_let_go(struct capture *capture, bool only_vanished);

/* operations.c. The first is for the records of io_uring's threads, and the second for any. */
void operations_take_from_worker(struct capture *capture, const struct ring_record *record);
void operations_take(struct capture *capture, struct bpf_thread *thread,
		     const struct ring_head *record, struct bytes chunks);
void operations_take_losses(struct capture *capture);
void operations_finish(struct capture *capture);

/* lock_waits.c */
const struct lock_wait *lock_waits_enter(struct capture *capture, struct bpf_thread *thread,
					 const struct event *entry);
void lock_waits_leave(struct capture *capture, struct bpf_thread *thread, const struct event *exit);
