#include "report/trace/sinks.h"

#include "base/clock.h"
#include "base/memory.h"
#include "emit/color.h"
#include "emit/text.h"
#include "report/additions.h"
#include "report/json_events.h"
#include "report/line_prefix.h"
#include "report/result_text.h"
#include "report/stacks.h"
#include "report/trace/hex_dump.h"

/* How long a call runs before its stack or lock is shown without waiting for the result. */
#define PATIENCE_WHEN_WATCHED_NS NS_PER_SECOND
#define PATIENCE_AFTER_ATTACH_NS (50 * NS_PER_MS)

#define END PLAIN "\n"
#define UNFINISHED " <unfinished ...>" END

/* What it takes to show a call's stack when there is no event. */
struct running_call {
	uint64_t overdue_ns; /* 0 if the stack waits for the result, however long. */
	struct event entry;  /* Without its pointers. */
	const struct syscall *syscall;
};

struct thread {
	const struct traced_thread *traced;
	struct output *output;
	struct decoder *decoder;
	struct decode_options options; /* For the running call. */
	/* The line being made, of which the first line_written bytes are in the output. */
	struct buffer line;
	size_t line_written;
	size_t prefix_length;
	bool arguments_complete;
	bool awaits_outcome;
	struct buffer stack; /* Taken on entry, printed after the result. */
	struct buffer lock;  /* The note of a running wait, until it is shown. */
			     /* Of an execve that changed the tid, until its outcome is known. */
	struct buffer first_half;
	struct running_call running;
	bool is_operation;
	bool just_attached; /* By -p, and it has shown no call yet. */
};

struct trace_lines {
	struct sink sink;
	const struct trace_format *format;
	struct output *output;
	struct line_prefix prefix;
	struct stack_lines stack_lines;

	uint64_t overdue_ns; /* No call is overdue before this. 0 if none will be. */
};

static struct trace_lines *lines_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct trace_lines, sink);
}

static struct thread *thread_with(const struct trace_lines *lines, pid_t tid)
{
	return sink_slot(&lines->sink, map_get(lines->sink.threads, (uint64_t)tid));
}

/* Lines */

static void drop_line(struct thread *thread)
{
	thread->line.length = 0;
	thread->line_written = 0;
	if (thread->output->half_line == thread)
		thread->output->half_line = NULL;
}

static void write_so_far(struct trace_lines *lines, struct thread *thread)
{
	struct thread *open = thread->output->half_line;

	if (open && open != thread) {
		add_marked(&open->output->pending, lines->format->palette, UNFINISHED);
		drop_line(open);
	}
	thread->output->last_prefix_length = thread->prefix_length;
	buffer_add(&thread->output->pending, thread->line.data + thread->line_written,
		   thread->line.length - thread->line_written);
	thread->line_written = thread->line.length;
	thread->output->half_line = thread;
}

static void end_line(struct trace_lines *lines, struct thread *thread, const char *ending)
{
	add_marked(&thread->line, lines->format->palette, ending);
	write_so_far(lines, thread);
	drop_line(thread);
}

static void begin_line(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	if (thread->line.length)
		end_line(lines, thread, UNFINISHED);
	line_prefix_add(&lines->prefix, &thread->line, event, &thread->traced->identity);
	thread->prefix_length = thread->line.length;
}

static void take_stack(struct trace_lines *lines, struct thread *thread, const struct event *event)
{

	thread->stack.length = 0;
	describe_stack(text_fields(&thread->stack), &lines->stack_lines,
		       format_stack_of(lines->format, event));
}

static void write_stack(struct trace_lines *lines, struct thread *thread)
{
	/* Frames in the middle of another thread's line would pass for that thread's. */
	if (thread->stack.length && thread->output->half_line) {
		write_so_far(lines, thread);
		drop_line(thread);
	}
	buffer_add(&thread->output->pending, thread->stack.data, thread->stack.length);
	thread->stack.length = 0;
}

/* Calls that block */

static void expect_return(struct trace_lines *lines, struct thread *thread,
			  const struct event *event, uint64_t patience_ns)
{
	thread->running = (struct running_call){event->monotonic_ns + patience_ns, *event,
						event->call->syscall};
	thread->running.entry.source = NULL;
	thread->running.entry.call = NULL;
	lines->overdue_ns = earlier_moment(lines->overdue_ns, thread->running.overdue_ns);
}

static void take_lock(struct trace_lines *lines, struct thread *thread, const struct call *call)
{
	thread->lock.length = 0;
	describe_lock_note(text_fields(&thread->lock), lines->format, call);
}

static void add_lock(struct thread *thread)
{
	buffer_add(&thread->line, thread->lock.data, thread->lock.length);
	thread->lock.length = 0;
}

static void print_still_blocked(struct trace_lines *lines, struct thread *thread,
				const struct event *now, const struct syscall *syscall)
{
	begin_line(lines, thread, now);
	buffer_add_text(&thread->line, "<... ");
	format_call_name(&thread->line, syscall, thread->traced->identity.call_number);
	buffer_add_text(&thread->line, " still blocked>");
	add_lock(thread);
	end_line(lines, thread, END);
}

static void print_blocked(struct trace_lines *lines, struct thread *thread)
{
	struct running_call *running = &thread->running;

	if (thread->line.length) {
		add_lock(thread);
		end_line(lines, thread, UNFINISHED);
	} else {
		/* Other lines have come between, so this says whose stack follows. */
		struct event now = running->entry;

		now.realtime_ns += running->overdue_ns - now.monotonic_ns;
		now.monotonic_ns = running->overdue_ns;
		print_still_blocked(lines, thread, &now, running->syscall);
	}
	write_stack(lines, thread);
	output_commit(thread->output);
	running->overdue_ns = 0;
}

static int compare_overdue(const void *left, const void *right)
{
	const struct running_call *a = &(*(struct thread *const *)left)->running;
	const struct running_call *b = &(*(struct thread *const *)right)->running;

	if (a->overdue_ns != b->overdue_ns)
		return a->overdue_ns < b->overdue_ns ? -1 : 1;
	return a->entry.tid < b->entry.tid ? -1 : 1;
}

static void print_overdue(struct trace_lines *lines, uint64_t now_ns)
{
	if (!lines->overdue_ns || now_ns < lines->overdue_ns)
		return;

	AUTO_FREE struct thread **overdue =
		xcalloc(lines->sink.threads->count + 1, sizeof(struct thread *));
	size_t count = 0;

	lines->overdue_ns = 0;
	MAP_FOR_EACH(lines->sink.threads, struct traced_thread, traced) {
		struct thread *thread = sink_slot(&lines->sink, traced);
		uint64_t overdue_ns = thread->running.overdue_ns;

		if (overdue_ns && overdue_ns <= now_ns)
			overdue[count++] = thread;
		else
			lines->overdue_ns = earlier_moment(lines->overdue_ns, overdue_ns);
	}
	qsort(overdue, count, sizeof(struct thread *), compare_overdue);
	for (size_t i = 0; i < count; i++)
		print_blocked(lines, overdue[i]);
}

/* Calls */

static void print_entry(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	const struct call *call = event->call;

	thread->options = format_options_for(lines->format, call);
	begin_line(lines, thread, event);
	add_marked(&thread->line, lines->format->palette, SYSCALL);
	format_call_title(&thread->line, call);
	add_marked(&thread->line, lines->format->palette, BETWEEN("("));
	thread->arguments_complete = decode_entry(thread->decoder, event, &thread->options);
	add_marked(&thread->line, lines->format->palette, PLAIN);
	take_stack(lines, thread, event);
	take_lock(lines, thread, call);
	thread->awaits_outcome = event->awaits_outcome;
	if (thread->awaits_outcome)
		return;

	bool has_more = (thread->stack.length || thread->lock.length) && !call->operation_id;
	if (has_more && thread->just_attached) {
		/* The line waits too, so that each thread's call and stack stay together. */
		expect_return(lines, thread, event, PATIENCE_AFTER_ATTACH_NS);
	} else {
		write_so_far(lines, thread);
		if (has_more && lines->format->watched)
			expect_return(lines, thread, event, PATIENCE_WHEN_WATCHED_NS);
	}
	thread->just_attached = false;
}

static void print_exit(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	const struct call *call = event->call;

	thread->running.overdue_ns = 0;
	if (!event->is_selected) {
		drop_line(thread);
		thread->stack.length = thread->first_half.length = 0;
		return;
	}
	if (thread->first_half.length) {
		end_line(lines, thread, buffer_string(&thread->first_half));
		thread->first_half.length = 0;
	}
	/* The line is ended by the event that follows, after the notice on stderr. */
	if (call->state == CALL_DETACHED && call->operation_id) {
		if (thread->line.length)
			end_line(lines, thread, " <detached ...>\n");
		return;
	}
	if (call->state == CALL_DETACHED) {
		if (thread->lock.length)
			take_lock(lines, thread, call);
		if (thread->lock.length && !thread->line.length)
			print_still_blocked(lines, thread, event, call->syscall);
		add_lock(thread);
		return;
	}

	if (!thread->line.length) {
		begin_line(lines, thread, event);
		buffer_add_text(&thread->line, "<... ");
		format_call_title(&thread->line, call);
		buffer_add_text(&thread->line, " resumed>");
	}
	decode_exit(thread->decoder, event);
	if (call->state == CALL_UNFINISHED && !thread->arguments_complete)
		buffer_add_text(&thread->line, " <unfinished ...>");
	text_add_result(&thread->line, lines->format, lines->format->palette, thread->decoder,
			event);
	end_line(lines, thread, END);
	if (lines->format->decode.kvm && call->state == CALL_RETURNED) {
		if (decode_virtual_cpu(thread->decoder, false))
			end_line(lines, thread, END);
		if (decode_virtual_cpu(thread->decoder, true))
			end_line(lines, thread, END);
	}
	/* strace has the stack of a thread's last call after the line about its end. */
	if (call->state == CALL_RETURNED)
		hex_dump_transfer(lines->format, thread->decoder, event, thread->output);
	if (call->state == CALL_RETURNED || call->operation_id)
		write_stack(lines, thread);
}

/* Signals */

static void print_signal(struct trace_lines *lines, struct thread *thread,
			 const struct event *event)
{

	begin_line(lines, thread, event);
	buffer_add_text(&thread->line, event->kind == EVENT_SIGNAL ? "--- " : "--- stopped by ");
	format_signal_name(&thread->line, event->signal.number);
	if (event->kind == EVENT_SIGNAL) {
		buffer_add_char(&thread->line, ' ');
		decode_signal(thread->decoder, event, &lines->format->decode);
	}
	end_line(lines, thread, " ---" END);
	take_stack(lines, thread, event);
	write_stack(lines, thread);
}

static void print_activity(struct trace_lines *lines, struct thread *thread,
			   const struct event *event)
{

	begin_line(lines, thread, event);
	describe_activity(text_fields(&thread->line), lines->format, event);
	end_line(lines, thread, END);
	take_stack(lines, thread, event);
	write_stack(lines, thread);
	output_commit(thread->output);
}

static void print_loss(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	if (event->tid == NO_THREAD) {
		output_begin_line(lines->output);
		describe_loss(text_fields(&lines->output->pending), event);
		buffer_add_char(&lines->output->pending, '\n');
		return;
	}
	begin_line(lines, thread, event);
	describe_loss(text_fields(&thread->line), event);
	end_line(lines, thread, END);
}

/* Threads */

static void add_thread(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	struct emit_style style = lines->format->style;

	style.palette = lines->format->palette;
	thread->traced = event->thread;
	thread->is_operation = event_is_operation(event);
	thread->output = thread->is_operation
				 ? thread_with(lines, event->tid)->output
				 : format_open_output(lines->format, lines->output, event->tid);
	thread->decoder = decoder_new(text_emitter_new(&thread->line, &style));
	thread->just_attached = !thread->is_operation && (event->attached.origin == ORIGIN_NAMED ||
							  event->attached.origin == ORIGIN_SIBLING);
}

static void forget_thread(struct sink *sink, void *slot)
{
	struct trace_lines *lines = lines_of(sink);
	struct thread *thread = slot;

	/* These two are for a recording that was cut short. */
	if (thread->running.overdue_ns)
		print_overdue(lines, UINT64_MAX);
	if (thread->line_written)
		end_line(lines, thread, UNFINISHED);
	lines->prefix.thread_count = sink->threads->count;
	if (thread->output && !thread->is_operation)
		output_close_for_thread(thread->output);
	decoder_free(thread->decoder);
	buffer_release(&thread->line);
	buffer_release(&thread->stack);
	buffer_release(&thread->lock);
	buffer_release(&thread->first_half);
}

static void print_end(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	if (format_shows_death(lines->format, event)) {
		begin_line(lines, thread, event);
		buffer_add_text(&thread->line, "+++ ");
		describe_death(text_fields(&thread->line), event);
		end_line(lines, thread, " +++" END);
	} else if (thread->line.length) {
		end_line(lines, thread, " <detached ...>\n");
	}
	write_stack(lines, thread);
}

/* The outcome of an execve is not known yet when its thread takes the leader's tid. */
static void end_first_half(struct trace_lines *lines, struct thread *thread, pid_t leader)
{
	const struct selection *selection = lines->format->selection;

	buffer_printf(&thread->line, " <pid changed to %d ...>", leader);
	add_marked(&thread->line, lines->format->palette, END);
	if (!thread->awaits_outcome)
		write_so_far(lines, thread);
	else if (!(STATUS_ANY & ~selection->statuses)) /* With -e status, strace drops it. */
		buffer_add(&thread->first_half, thread->line.data, thread->line.length);
	drop_line(thread);
}

static void print_superseded(struct trace_lines *lines, struct thread *thread,
			     const struct event *event)
{
	struct thread *leader = sink_slot(&lines->sink, event->thread->ousted);

	thread->running.entry.tid = event->tid;
	if (thread->line.length)
		end_first_half(lines, thread, event->tid);
	write_stack(lines, leader);

	/* The thread goes on in the leader's file, and its own is closed with the leader. */
	SWAP(thread->output, leader->output);
	if (lines->format->quiet & QUIET_SUPERSEDED || !event->is_selected)
		return;
	begin_line(lines, thread, event);
	buffer_add_text(&thread->line, "+++ superseded by execve in pid ");
	buffer_add_signed(&thread->line, event->former_tid);
	end_line(lines, thread, " +++" END);
}

static void print_abi(struct trace_lines *lines, struct thread *thread, const struct event *event)
{
	if (lines->format->quiet & QUIET_PERSONALITY)
		return;
	begin_line(lines, thread, event);
	buffer_add_text(&thread->line, "[ Process PID=");
	buffer_add_signed(&thread->line, event->tid);
	buffer_add_text(&thread->line, " runs in ");
	buffer_add_text(&thread->line, abi_designator(event->abi));
	end_line(lines, thread, " bit mode. ]" END);
}

/* The sink */

/* Such a call neither blocks nor writes, so its two halves can go out in one write. */
static bool is_instant(const struct call *call)
{
	return call->syscall && (call->syscall->classes & CLASS_PURE) && !call->tampered;
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct trace_lines *lines = lines_of(sink);
	struct thread *thread = sink_slot(sink, event->thread);

	/* A replay is never woken, and must print what the live run did. */
	print_overdue(lines, event->monotonic_ns);
	lines->prefix.thread_count = sink->threads->count;
	switch (event->kind) {
	case EVENT_ATTACHED:
		add_thread(lines, thread, event);
		return;
	case EVENT_CALL_ENTRY:
		if (!thread->decoder)
			add_thread(lines, thread, event);
		print_entry(lines, thread, event);
		if (!is_instant(event->call))
			output_commit(thread->output);
		return;
	case EVENT_CALL_EXIT:
		print_exit(lines, thread, event);
		output_commit(thread->output);
		return;
	case EVENT_SIGNAL:
	case EVENT_GROUP_STOP:
		print_signal(lines, thread, event);
		break;
	case EVENT_EXITED:
	case EVENT_KILLED:
	case EVENT_DETACHED:
		print_end(lines, thread, event);
		break;
	case EVENT_SUPERSEDED:
		print_superseded(lines, thread, event);
		break;
	case EVENT_ABI_CHANGED:
		print_abi(lines, thread, event);
		break;
	case EVENT_MARKER:
	case EVENT_PAGE_FAULT:
	case EVENT_SAMPLE:
		print_activity(lines, thread, event);
		break;
	case EVENT_LOSS:
		if (loss_is_marked(event->loss.kind))
			print_loss(lines, thread, event);
		break;
	case EVENT_SWITCH:
	case EVENT_WAIT:
	case EVENT_TASK:
		break;
	}
	output_commit(lines->output);
}

static void flush_lines(struct sink *sink)
{
	struct trace_lines *lines = lines_of(sink);

	output_flush(lines->output);
	if (lines->format->separate_files) {
		MAP_FOR_EACH(sink->threads, struct traced_thread, traced)
			output_flush(((struct thread *)sink_slot(sink, traced))->output);
	}
}

static uint64_t wake_lines(struct sink *sink, uint64_t now_ns)
{
	struct trace_lines *lines = lines_of(sink);

	print_overdue(lines, now_ns);
	return lines->overdue_ns;
}

static void end_open_line(struct sink *sink)
{
	struct trace_lines *lines = lines_of(sink);

	if (lines->output->half_line)
		end_line(lines, lines->output->half_line, UNFINISHED);
}

static bool finish_lines(struct sink *sink)
{
	struct trace_lines *lines = lines_of(sink);

	output_flush(lines->output);

	stack_lines_release(&lines->stack_lines);
	lines->output->line_owner = NULL;
	free(lines);
	return true;
}

struct sink *trace_lines_new(const struct trace_format *format, struct output *output)
{
	struct trace_lines *lines = xcalloc(1, sizeof *lines);

	*lines = (struct trace_lines){
		.sink = {.accept = accept_event,
			 .flush = flush_lines,
			 .finish = finish_lines,
			 .wake = wake_lines,
			 .forget = forget_thread,
			 .slot_size = sizeof(struct thread),
			 .needs = format_needs(format) | NEEDS_OPERATIONS},
		.format = format,
		.output = output,
		.stack_lines.detail = format->stack_detail,
		.prefix = {.format = format, .palette = format->palette, .formatted_second = -1},
	};
	output->line_owner = &lines->sink;
	output->end_open_line = end_open_line;
	return &lines->sink;
}
