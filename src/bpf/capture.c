#include <inttypes.h>
#include <sys/epoll.h>

#include "arch/arch.h"
#include "base/clock.h"
#include "base/diagnostics.h"
#include "base/memory.h"
#include "bpf/engine.h"
#include "locks/lock_watch.h"
#include "proc/threads.h"
#include "unwind/unwinder.h"
#include <errno.h>
#include <unistd.h>

/* Between looks at a ring that has lately had records, and at one that has not. */
#define BUSY_PAUSE_NS (2 * NS_PER_MS)
#define IDLE_PAUSE_NS (25 * NS_PER_MS)
/* The kernel reads our position at each record, so it is moved only in steps. */
#define RELEASE_STEP (64U << 10)
#define BATCH_SIZE (512U << 10)
/* A call that has slept this long is shown with the frames of that sleep. */
#define LONGEST_HOLD_NS (20 * NS_PER_MS)
#define ROOM_FOR_PIECES (4U << 20)

void capture_require_support(const struct capture_options *options, const char *option)
{
	loader_require_support(options, option);
}

struct capture *capture_new(const struct capture_options *options, struct publisher *publisher,
			    struct unwinder *unwinder, pid_t launcher, const pid_t *pids,
			    size_t pid_count)
{
	struct capture *capture = xcalloc(1, sizeof *capture);
	struct kernel_frames *frames = &capture->kernel_frames;

	capture->options = *options;
	capture->publisher = publisher;
	capture->operations =
		(struct operations){.publisher = publisher, .selection = options->selection};
	capture->threads.unwinder = unwinder;
	capture->threads.can_wait = options->mode == CAPTURE_FAST;
	capture->threads.has_all_siblings = options->follows_forks;
	capture->loaded = capture->threads.loaded = frames->loaded = loader_load(options);
	capture->status = loaded_status(capture->loaded);
	capture->status->launcher = launcher;
	frames->pool = unwinder ? unwinder_frames(unwinder) : &frames->own_pool;
	ring_open(&capture->ring, loaded_ring(capture->loaded));
	/* Edge-triggered, or any record at all would end a wait. */
	capture->wakeups = epoll_create1(EPOLL_CLOEXEC);
	if (epoll_ctl(capture->wakeups, EPOLL_CTL_ADD, loaded_ring(capture->loaded),
		      &(struct epoll_event){.events = EPOLLIN | EPOLLET}) < 0)
		die_error(errno, "epoll");
	captured_source_init(&capture->source, &capture->ring, &capture->threads,
			     options->has_kernel_frames ? frames : NULL);
	if (options->has_locks)
		capture->locks =
			lock_watch_new(options->selection->hidden_locks, options->uses_debuginfod);
	for (size_t i = 0; capture->locks && i < pid_count; i++)
		lock_watch_prepare(capture->locks, pids[i]);
	return capture;
}

void capture_free(struct capture *capture)
{
	for (struct bpf_thread *thread;
	     (thread = map_next(&capture->threads.by_tid, &(size_t){0}));)
		capture_remove_thread(capture, thread);
	map_release(&capture->threads.by_tid, NULL);
	map_release(&capture->threads.by_pid, NULL);
	map_release(&capture->holding, NULL);
	operations_finish(capture);
	if (capture->locks)
		lock_watch_free(capture->locks);
	captured_source_release(&capture->source);
	kernel_frames_release(&capture->kernel_frames);
	close(capture->wakeups);
	ring_close(&capture->ring);
	loader_unload(capture->loaded);
	free(capture);
}

/* Threads */

struct bpf_thread *capture_add_thread(struct capture *capture, pid_t tid)
{
	pid_t pid = capture->threads.unwinder || capture->locks ? proc_process_of(tid) : 0;

	return threads_add(&capture->threads, tid, pid ? pid : tid, NULL);
}

void capture_remove_thread(struct capture *capture, struct bpf_thread *thread)
{
	if (capture->locks)
		lock_watch_forget(capture->locks, thread->tid);
	watched_wait_free(thread->lock);
	operations_forget(&capture->operations, thread->tid);
	map_remove(&capture->holding, (uintptr_t)thread);
	threads_remove(&capture->threads, thread);
}

void capture_note_exec(struct capture *capture, struct bpf_thread *thread, pid_t tid)
{
	if (capture->locks) {
		lock_watch_forget(capture->locks, thread->tid);
		if (tid == capture->status->launcher)
			lock_watch_prepare(capture->locks, tid);
	}
	if (tid == capture->status->launcher)
		capture->status->launcher = 0;
	threads_renumber(&capture->threads, thread, tid);
}

void capture_show_entry(struct capture *capture, pid_t tid)
{
	struct bpf_thread *thread = threads_find(&capture->threads, tid);

	if (thread)
		calls_release_entry(capture, thread);
}

void capture_cut_short(struct capture *capture, struct bpf_thread *thread, enum call_state state)
{
	calls_cut_short(capture, thread, state, NULL);
}

/* Events */

struct event capture_event(struct capture *capture, struct bpf_thread *thread, enum event_kind kind,
			   const struct ring_head *record, struct bytes chunks)
{
	uint64_t time_ns = record ? record->time_ns : clock_ns(CLOCK_MONOTONIC);
	bool is_late = kind == EVENT_CALL_ENTRY &&
		       (capture->options.has_kernel_frames ||
			selection_depends_on_outcome(capture->options.selection));

	/* Two CPUs can reach the ring in another order than they read the clock. */
	if (record && !is_late)
		time_ns = capture->latest_ns = max_u64(time_ns, capture->latest_ns);

	struct event event =
		publisher_event(capture->publisher, kind, thread->tid, thread->abi, time_ns);

	captured_source_aim(&capture->source, thread, record, chunks, event.realtime_ns);
	event.source = &capture->source.source;
	return event;
}

static void publish_loss(struct capture *capture, struct event event, enum loss_kind kind,
			 uint64_t count)
{
	event.loss.kind = kind;
	event.loss.count = count;
	if (count)
		publish(capture->publisher, &event);
}

static void take_loss(struct capture *capture, struct bpf_thread *thread,
		      const struct ring_loss *loss)
{
	struct event event =
		capture_event(capture, thread, EVENT_LOSS, &loss->head, (struct bytes){0});

	publish_loss(capture, event, LOST_CALLS, loss->calls);
	publish_loss(capture, event, LOST_SIGNALS, loss->signals);
}

/* What threads had lost when their very ends found no room. */
static void take_unplaced_losses(struct capture *capture)
{
	uint64_t calls = capture->status->lost_calls;
	uint64_t signals = capture->status->lost_signals;
	uint64_t ends = capture->status->lost_ends;

	if (calls != capture->unplaced_calls || signals != capture->unplaced_signals) {
		struct event event =
			publisher_event(capture->publisher, EVENT_LOSS, NO_THREAD,
					arch_host()->native, clock_ns(CLOCK_MONOTONIC));

		publish_loss(capture, event, LOST_CALLS, calls - capture->unplaced_calls);
		publish_loss(capture, event, LOST_SIGNALS, signals - capture->unplaced_signals);
	}
	operations_take_losses(capture);
	if (ends != capture->lost_ends)
		lives_let_go(capture, true);
	capture->unplaced_calls = calls;
	capture->unplaced_signals = signals;
	capture->lost_ends = ends;
}

static void take_switch(struct capture *capture, struct bpf_thread *thread,
			const struct ring_switch *record)
{
	uint8_t kind = record->head.kind;

	call_waits_attend(&thread->waits, record->head.serial);
	if (kind == RING_WAKEUP)
		call_waits_note_wakeup(&thread->waits, record,
				       kernel_frames_waker(&capture->kernel_frames, record));
	else if (kind == RING_SWITCH_IN)
		call_waits_note_in(&thread->waits, record);
	else
		call_waits_note_out(&thread->waits, record,
				    map_get(&capture->threads.by_tid, (uint64_t)record->other_tid));
	if (kind == RING_WAKEUP || !capture->options.publishes_switches ||
	    record->head.flags & RING_ADOPTED)
		return;

	struct event event =
		capture_event(capture, thread, EVENT_SWITCH, &record->head, (struct bytes){0});

	event.context_switch = (struct context_switch){
		kind == RING_SWITCH_OUT, record->head.flags & RING_PREEMPTED, record->cpu};
	publish(capture->publisher, &event);
}

/* Records */

static struct bytes gather_chunks(struct bpf_thread *thread, const struct ring_record *record)
{
	struct bytes own = ring_chunks(record);

	if (record->head->kind != RING_PIECE && !(record->head->flags & RING_HAS_PIECES))
		return own;
	if (thread->serial_of_pieces != record->head->serial)
		thread->pieces.length = 0;
	thread->serial_of_pieces = record->head->serial;
	buffer_add(&thread->pieces, own.data, own.length);
	return buffer_bytes(&thread->pieces);
}

static void note_thread(struct bpf_thread *thread, const struct ring_head *record,
			const struct chunks *chunks)
{
	const struct chunk *name = chunks_find_kind(chunks, CHUNK_NAME);

	if (name)
		memcpy(thread->name, chunk_contents(name), TASK_NAME_SIZE);
	if (record->brake_signal)
		thread->brake_signals |= UINT64_C(1) << (record->brake_signal - 1);
	if (record->flags & RING_LOST_MAPPINGS)
		mapping_history_note_gap(&thread->process->history);
	if (record->kind != RING_COMPLETION)
		thread->is_in_other_pid_namespace = record->flags & RING_OTHER_PID_NAMESPACE;
}

static void take_whole(struct capture *capture, struct bpf_thread *thread,
		       const struct ring_record *record, struct bytes chunks)
{
	const struct ring_head *head = record->head;

	note_thread(thread, head, &(struct chunks){chunks, 0});
	if (head->kind == RING_ENTRY)
		calls_take_entry(capture, thread, record, chunks);
	else if (head->kind == RING_EXIT)
		calls_take_exit(capture, thread, (const struct ring_exit *)head, chunks);
	else if (head->kind == RING_MAPPINGS)
		threads_note_mappings(&capture->threads, thread, head, &(struct chunks){chunks, 0});
	else if (head->kind == RING_LOSS)
		take_loss(capture, thread, (const struct ring_loss *)head);
	else
		operations_take(capture, thread, head, chunks);
	if (head->flags & RING_HAS_PIECES) {
		thread->pieces.length = 0;
		/* Thousands of threads must not each keep the room for a stack. */
		if (thread->pieces.capacity > ROOM_FOR_PIECES / capture->threads.by_tid.count) {
			buffer_release(&thread->pieces);
			thread->pieces = (struct buffer){0};
		}
	}
}

static void take_record(struct capture *capture, const struct ring_record *record)
{
	const struct ring_head *head = record->head;
	pid_t tid =
		head->kind == RING_EXEC ? ((const struct ring_life *)head)->other_tid : head->tid;
	struct bpf_thread *thread = threads_find(&capture->threads, tid);

	if (tid < 0) {
		operations_take_from_worker(capture, record);
		return;
	}
	if (capture->options.mode == CAPTURE_NO_STOP && head->time_ns &&
	    (!thread || head->kind == RING_BIRTH))
		thread = lives_announce(capture, head, ring_chunks(record));
	if (!thread)
		return;
	if (head->kind >= RING_SWITCH_OUT) {
		take_switch(capture, thread, (const struct ring_switch *)head);
		return;
	}
	if (thread->held_entry.length && !(head->flags & RING_IGNORED))
		calls_release_entry(capture, thread);

	struct bytes chunks = gather_chunks(thread, record);

	if (head->kind > RING_LOSS) {
		note_thread(thread, head, &(struct chunks){chunks, 0});
		lives_take(capture, thread, head, chunks);
	} else if (head->kind != RING_PIECE) {
		take_whole(capture, thread, record, chunks);
	}
}

static bool limit_is_reached(const struct capture *capture)
{
	return capture->options.call_limit &&
	       capture->returned_calls >= capture->options.call_limit;
}

/* Takes records up to position END, and none from after UNTIL_NS. */
static void drain(struct capture *capture, uint64_t end, uint64_t until_ns)
{
	struct ring *ring = &capture->ring;
	uint64_t released = ring->position;
	struct ring_record record;

	while (ring_look(ring, ring->position, end, &record)) {
		if (record.head->time_ns > until_ns) {
			record.end = ring->position;
			break;
		}
		if (!limit_is_reached(capture))
			take_record(capture, &record);
		ring->position = record.end;
		if (ring->position - released >= RELEASE_STEP) {
			ring_release(ring);
			released = ring->position;
		}
	}
	ring->position = record.end;
	ring_release(ring);
}

void capture_catch_up(struct capture *capture, uint64_t until_ns)
{
	drain(capture, ring_end(&capture->ring), until_ns);
}

static void release_long_sleepers(struct capture *capture, uint64_t now_ns)
{
	AUTO_FREE struct bpf_thread **due =
		xcalloc(capture->holding.count + 1, sizeof(struct bpf_thread *));
	size_t count = 0;

	MAP_FOR_EACH(&capture->holding, struct bpf_thread, thread) {
		uint64_t since_ns = call_waits_asleep_since(&thread->waits);

		if (since_ns && since_ns + LONGEST_HOLD_NS < now_ns)
			due[count++] = thread;
	}
	for (size_t i = 0; i < count; i++)
		calls_release_entry(capture, due[i]);
}

uint64_t capture_keep_up(struct capture *capture, uint64_t now_ns)
{
	uint64_t end = ring_end(&capture->ring);
	uint64_t position = capture->ring.position;

	if (capture->has_stopped)
		return 0;
	if (end != position)
		capture->last_record_ns = now_ns;
	drain(capture, min_u64(end, position + BATCH_SIZE), UINT64_MAX);
	if (capture->ring.position < end)
		return now_ns;
	if (capture->holding.count)
		release_long_sleepers(capture, now_ns);
	take_unplaced_losses(capture);
	captured_source_rest(&capture->source);
	return now_ns +
	       (now_ns - capture->last_record_ns < IDLE_PAUSE_NS ? BUSY_PAUSE_NS : IDLE_PAUSE_NS);
}

void capture_await(struct capture *capture, uint64_t until_ns)
{
	struct epoll_event event;
	uint64_t now_ns = clock_ns(CLOCK_MONOTONIC);

	if (until_ns <= now_ns)
		return;
	capture->status->reader_sleeps = true;
	epoll_wait(capture->wakeups, &event, 1, (int)((until_ns - now_ns) / NS_PER_MS + 1));
	capture->status->reader_sleeps = false;
}

static void publish_totals(struct capture *capture)
{
	struct sink *sink = capture->publisher->sink;

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned row = 0; row < SYSCALL_NUMBER_LIMIT; row++) {
			struct call_totals totals = {.abi = abi,
						     .syscall = syscall_by_row(abi, row)};

			if (totals.syscall && abi_is_kin(abi, arch_host()->native) &&
			    loaded_totals(capture->loaded, &totals))
				sink->add_totals(sink, &totals);
		}
	}
}

static void confess_gaps(const struct capture *capture)
{
	uint64_t skipped = loaded_skipped_hooks(capture->loaded);

	if (skipped)
		say("the kernel skipped our hooks %" PRIu64
		    " times, for any process; some calls may be missing",
		    skipped);
	if (capture->status->lost_births)
		say("%" PRIu64 " new threads were not traced: the kernel had no memory for them",
		    capture->status->lost_births);
}

void capture_stop(struct capture *capture)
{
	AUTO_BUFFER struct buffer unused = {0};

	if (capture->has_stopped)
		return;
	capture->has_stopped = true;
	capture->status->is_over = true;
	capture_catch_up(capture, UINT64_MAX);
	if (capture->threads.by_tid.count || capture->status->live_tasks) {
		loaded_take_census(capture->loaded, CENSUS_FLUSH, &unused);
		capture_catch_up(capture, UINT64_MAX);
	}
	take_unplaced_losses(capture);
	if (capture->options.mode == CAPTURE_NO_STOP)
		lives_let_go(capture, false);
	if (capture->options.counts)
		publish_totals(capture);
	confess_gaps(capture);
}

uint64_t capture_returned_calls(const struct capture *capture)
{
	return capture->returned_calls;
}
