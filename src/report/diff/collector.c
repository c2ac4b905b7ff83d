#include "report/diff/collector.h"

#include "base/memory.h"
#include "report/diff/history.h"
#include "report/diff/names.h"
#include "report/diff/subjects.h"
#include "report/quotation.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

struct thread {

	uint64_t busy_since_ns;

	struct call_tally *call;
	bool call_is_wanted;
	struct subjects subjects;
	struct quotation quotation;
};

struct collector {
	struct sink sink;
	struct ledger *ledger;
	enum side side;
	struct run_facts *run;
	struct quoting quoting;

	pid_t first_process;
	uint64_t serial;
	struct buffer scratch;
};

static struct collector *collector_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct collector, sink);
}

/* Counts and times */

static void begin_call(struct collector *collector, struct thread *thread,
		       const struct event *entry)
{
	collector->scratch.length = 0;
	format_call_name(&collector->scratch, entry->call->syscall, entry->call->number);
	thread->call = ledger_call(collector->ledger, buffer_string(&collector->scratch));

	collector->run->is_concurrent |= call_has(entry->call, CALL_FORKS);

	subjects_enter(&thread->subjects, entry);
	thread->call_is_wanted = selection_wants_entry(collector->quoting.format->selection, entry);
	if (thread->call_is_wanted && collector->side == NEW)
		quotation_begin(&thread->quotation, &collector->quoting, entry);
}

static void add_figures(struct call_figures *figures, struct call_timing timing, uint64_t wall_ns)
{
	uint64_t *longest_ns =
		timing.waits ? &figures->longest_wait_ns : &figures->longest_other_ns;

	figures->calls++;
	figures->calls_by_regularity[timing.regularity]++;
	figures->total_ns += wall_ns;
	figures->waited_ns += timing.waits ? wall_ns : 0;
	*longest_ns = max_u64(*longest_ns, wall_ns);
}

static void add_busy_time(struct collector *collector, struct thread *thread, uint64_t now_ns,
			  uint64_t idle_ns)
{
	uint64_t elapsed_ns = now_ns - min_u64(now_ns, thread->busy_since_ns);

	collector->run->busy_ns += elapsed_ns - min_u64(elapsed_ns, idle_ns);
	thread->busy_since_ns = now_ns;
}

/* Places and outcomes */

static void touch(struct collector *collector, struct place *place, int error)
{
	if (!place)
		return;

	bool has_succeeded =
		place->runs[collector->side].calls && !place->runs[collector->side].error;
	place->runs[collector->side].calls++;
	place->runs[collector->side].error = has_succeeded ? 0 : error;
}

static void touch_each(struct collector *collector, enum place_kind kind,
		       const struct buffer *names, int error)
{
	for (size_t i = 0; i < names->length; i += strlen(names->data + i) + 1)
		touch(collector, ledger_place(collector->ledger, kind, names->data + i), error);
}

/* The standard three lead wherever the user sent them that day. */
static bool is_on_own_descriptor(const struct subjects *subjects)
{
	return subjects->fd > STDERR_FILENO;
}

/* The file behind the call's descriptor, or NULL. */
static struct place *touch_open_file(struct collector *collector, struct thread *thread,
				     const struct call *call)
{
	struct subjects *subjects = &thread->subjects;
	const char *path = buffer_string(&subjects->descriptor);
	bool is_write = direction_of(call) == WRITES;

	if (!name_is_plain_file(path) || (!is_on_own_descriptor(subjects) && !is_write))
		return NULL;

	struct place *place = ledger_place(collector->ledger, PLACE_FILE, path);
	if (place)
		place->is_written |= is_write;
	if (!is_on_own_descriptor(subjects))
		return NULL;
	/* It may have been opened before utrace was attached. */
	if (!collector->run->has_command)
		touch(collector, place, 0);
	return place;
}

static const char *main_subject(struct subjects *subjects)
{
	static const char *const standard[] = {"<stdin>", "<stdout>", "<stderr>"};

	if (subjects->addresses.length)
		return subjects->addresses.data;
	if (subjects->files.length)
		return subjects->files.data;
	if (subjects->fd >= 0 && !is_on_own_descriptor(subjects))
		return standard[subjects->fd];
	return buffer_string(&subjects->descriptor);
}

static struct witness *take_witness(struct collector *collector, struct thread *thread,
				    const struct event *exit)
{
	struct witness *witness = ledger_witness(
		collector->ledger, quotation_finish(&thread->quotation, &collector->quoting, exit));

	if (witness)
		witness->serial = collector->serial;
	return witness;
}

static void match_outcome(struct collector *collector, struct thread *thread,
			  const struct event *exit, struct history *history, call_outcome outcome)
{
	call_outcome before;

	if (history->first_mismatch || !history_counterpart(history, &before) || before == outcome)
		return;
	history->first_mismatch = take_witness(collector, thread, exit);
	if (history->first_mismatch) {
		history->first_mismatch->has_counterpart = true;
		history->first_mismatch->before = before;
	}
}

static void add_outcome(struct collector *collector, struct thread *thread,
			const struct event *exit, int error)
{
	struct ledger *ledger = collector->ledger;
	struct subjects *subjects = &thread->subjects;
	const struct place *file = touch_open_file(collector, thread, exit->call);
	struct history *history = ledger_history(ledger, thread->call, main_subject(subjects));
	bool reads_file = file && direction_of(exit->call) == READS && !exit->call->error;
	call_outcome outcome =
		reads_file ? (call_outcome)min_u64((uint64_t)exit->call->result, INT32_MAX)
			   : -error;

	if (error) {
		struct error_tally *tally = ledger_error(ledger, thread->call, error);

		tally->counts[collector->side]++;
		if (collector->side == NEW && !tally->first_unmatched &&
		    !(history ? history_had_error(history, OLD, error) : tally->counts[OLD]))
			tally->first_unmatched = take_witness(collector, thread, exit);
	}
	if (!history)
		return;
	if (collector->side == NEW)
		match_outcome(collector, thread, exit, history, outcome);
	history->place = file;
	history_add(history, collector->side, outcome);
}

static bool is_due_to_plumbing(const struct collector *collector, struct subjects *subjects,
			       int error)
{
	/* In a pipeline, it is a race whether the reader leaves before the writer is done. */
	if (error == EPIPE)
		return collector->run->most_threads > 1 &&
		       strcmp(buffer_string(&subjects->descriptor), "pipe:[N]") == 0;
	/* Which of the jobs of make -j gets the real stdin is one too. */
	return subjects->fd >= 0 && !is_on_own_descriptor(subjects) &&
	       (error == ESPIPE || error == ENOTTY || error == ENOTSOCK);
}

static void end_call(struct collector *collector, struct thread *thread, const struct event *exit)
{
	const struct call *call = exit->call;
	struct call_figures *figures = &thread->call->runs[collector->side];
	const char *path = buffer_string(&thread->subjects.descriptor);
	struct call_timing timing = timing_of(call, name_is_plain_file(path));
	bool is_idle = timing.sleeps || timing.waits;

	if (is_due_to_plumbing(collector, &thread->subjects, timing.error))
		timing.error = 0;
	subjects_leave(&thread->subjects, exit);
	add_busy_time(collector, thread, exit->monotonic_ns, is_idle ? call->wall_ns : 0);
	if (!thread->call_is_wanted || !exit->is_selected)
		return;
	collector->serial++;
	figures->busy_ns += is_idle ? 0 : call->wall_ns;
	add_figures(figures, timing, call->wall_ns);
	touch_each(collector, PLACE_FILE, &thread->subjects.files, timing.error);
	touch_each(collector, PLACE_ADDRESS, &thread->subjects.addresses, timing.error);
	if (call->state == CALL_RETURNED)
		add_outcome(collector, thread, exit, timing.error);
}

/* Threads */

static void add_thread(struct collector *collector, struct thread *thread,
		       const struct event *attached)
{
	struct run_facts *run = collector->run;

	thread->busy_since_ns = attached->monotonic_ns;
	subjects_init(&thread->subjects, collector->ledger, collector->side);

	if (!collector->first_process && attached->attached.origin != ORIGIN_SIBLING)
		collector->first_process = attached->tid;
	ledger_note(collector->ledger, &run->pids, (uint64_t)attached->tid);
	run->most_threads = max_u64(run->most_threads, collector->sink.threads->count);
	run->is_concurrent |= run->most_threads > 1;
}

static void forget_thread(UNUSED struct sink *sink, void *slot)
{
	struct thread *thread = slot;

	subjects_release(&thread->subjects);
	quotation_release(&thread->quotation);
}

static void add_ending(struct collector *collector, const struct event *event)
{
	int status = event->kind == EVENT_EXITED ? event->exit_status : -event->signal.number;
	struct bytes name = bytes_of("?");

	if (event->tid == collector->first_process && !collector->run->has_ended) {
		collector->run->has_ended = true;
		collector->run->status = status;
		return;
	}
	/* Whether a child that is no longer needed ends by itself first is a race. */
	if (!status || status == -SIGPIPE || status == -SIGTERM || status == -SIGKILL)
		return;
	event->source->fact(event->source, FACT_PID_NAME, 0, &name);
	collector->scratch.length = 0;
	buffer_add(&collector->scratch, name.data, name.length);

	struct ending_tally *ending =
		ledger_ending(collector->ledger, buffer_string(&collector->scratch), status);
	if (ending)
		ending->counts[collector->side]++;
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct collector *collector = collector_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	if (event->kind == EVENT_ATTACHED) {
		add_thread(collector, thread, event);
	} else if (event->kind == EVENT_CALL_ENTRY) {
		begin_call(collector, thread, event);
	} else if (event->kind == EVENT_CALL_EXIT) {
		end_call(collector, thread, event);
	} else if (event->kind == EVENT_SIGNAL) {
		collector->run->is_concurrent |= event->signal.number == SIGCHLD;
	} else if (event_is(event, EVENT_ENDS_THREAD)) {
		add_busy_time(collector, thread, event->monotonic_ns, 0);
		if (event->tid == event->thread->process &&
		    format_shows_death(collector->quoting.format, event))
			add_ending(collector, event);
	}
}

static bool finish_collector(struct sink *sink)
{
	struct collector *collector = collector_of(sink);

	stack_lines_release(&collector->quoting.stack_lines);
	buffer_release(&collector->scratch);
	free(collector);
	return true;
}

struct sink *collector_new(struct ledger *ledger, enum side side, const struct trace_format *format,
			   bool as_json)
{
	struct collector *collector = xcalloc(1, sizeof *collector);

	*collector = (struct collector){
		.sink = {.accept = accept_event,
			 .finish = finish_collector,
			 .forget = forget_thread,
			 .slot_size = sizeof(struct thread),
			 .needs = NEEDS_PROCESS | NEEDS_UNSELECTED | format_needs(format)},
		.ledger = ledger,
		.side = side,
		.run = &ledger->runs[side],
		.quoting = quoting_new(format, as_json),
	};
	return &collector->sink;
}
