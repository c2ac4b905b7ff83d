#include "report/additions.h"

#include "emit/json.h"
#include "emit/spelling.h"
#include "report/stacks.h"

#include <math.h>

#define DEFAULT_TIME_DIGITS 6

void describe_lock(struct fields out, const char *label, const struct lock_wait *lock)
{
	if (!label && !out.as_json)
		return;
	fields_open(out, "lock", '{');
	field_text(out, "kind", label, lock_kind_name(lock->kind));
	field_hex(out, "address", JSON_ONLY, lock->address);
	field_text(out, "name", " ", lock->name);
	if (lock->holder)
		field_signed(out, "holder", lock->kind == LOCK_JOIN ? ", thread " : ", held by ",
			     lock->holder);
	field_text(out, "site", JSON_ONLY, lock->site);
	fields_close(out, '}');
}

void describe_lock_note(struct fields out, const struct trace_format *format,
			const struct call *call)
{
	if (!format->locks || !call->lock)
		return;
	describe_lock(out, " /* ", call->lock);
	fields_words(out, " */");
}

static void describe_name(struct fields out, const char *key, const char *name)
{
	if (!*name)
		return;
	field_text(out, key, "<", name);
	fields_words(out, ">");
}

static void describe_waker(struct fields out, const struct call_schedule *schedule)
{
	static const char *const kinds[] = {[WAKER_THREAD] = "thread",
					    [WAKER_TIMER] = "timer",
					    [WAKER_INTERRUPT] = "interrupt"};
	static const char *const words[] = {[WAKER_THREAD] = "; woken by ",
					    [WAKER_TIMER] = "; woken by a timer",
					    [WAKER_INTERRUPT] = "; woken by an interrupt"};

	if (schedule->waker_kind == WAKER_UNKNOWN)
		return;
	field_choice(out, "woken_by", kinds[schedule->waker_kind], words[schedule->waker_kind]);
	if (schedule->waker)
		field_signed(out, "waker", "", schedule->waker);
	describe_name(out, "waker_comm", schedule->waker_name);
}

static void describe_absence(struct fields out, const struct call_schedule *schedule, pid_t tid,
			     unsigned digits)
{
	fields_words(out, "; %d -> ", tid);
	if (schedule->successor_kind == SUCCESSOR_TRACED) {
		field_signed(out, "successor", "", schedule->successor);
		describe_name(out, "successor_comm", schedule->successor_name);
		field_seconds(out, "to_successor_ns", " in ", schedule->to_successor_ns, digits);
	} else if (schedule->successor_kind == SUCCESSOR_UNTRACED) {
		field_choice(out, "successor", NULL, "untraced");
		if (schedule->successor)
			field_signed(out, "untraced_successor", " ", schedule->successor);
		describe_name(out, "successor_comm", schedule->successor_name);
	} else if (schedule->successor_kind == SUCCESSOR_IDLE) {
		field_choice(out, "successor", NULL, JSON_ONLY);
		field_flag(out, "idle", "idle", true);
	} else {
		fields_words(out, "unknown");
	}
	field_seconds(out, "back_ns", ", back in ", schedule->back_ns, digits);
	describe_waker(out, schedule);
}

void describe_call_notes(struct fields out, const struct trace_format *format,
			 const struct event *exit)
{
	const struct call_schedule *schedule = exit->call->schedule;
	unsigned digits = format->duration.shown ? format->duration.digits : DEFAULT_TIME_DIGITS;

	describe_lock_note(out, format, exit->call);
	if (!format->schedules || !schedule || exit->call->state != CALL_RETURNED)
		return;
	fields_open(out, "sched", '{');
	field_seconds(out, "cpu_ns", " /* cpu ", schedule->cpu_ns, digits);
	field_seconds(out, "runq_ns", ", runq ", schedule->runq_ns, digits);
	field_seconds(out, "blocked_ns", ", blocked ", schedule->blocked_ns, digits);
	field_seconds(out, "tracer_ns", ", tracer ", schedule->tracer_ns, digits);
	if (schedule->successor_kind == SUCCESSOR_UNWATCHED)
		field_flag(out, "switches_unseen", "; switches not seen", true);
	else if (schedule->successor_kind != SUCCESSOR_NONE)
		describe_absence(out, schedule, exit->tid, digits);
	fields_words(out, " */");
	fields_close(out, '}');
}

/* In JSON it is wrapped if it has an annotation, as any array's element is. */
static void describe_string(struct fields out, const struct trace_format *format,
			    struct source *source, remote_ptr address)
{
	AUTO_BUFFER struct buffer text = {0};
	bool cut;

	if (!source_read_string(source, address, format->decode.string_limit, &text, &cut)) {
		fields_open(out, NULL, '{');
		field_choice(out, "value", NULL, "");
		field_hex(out, "address", "", address);
		fields_close(out, '}');
		return;
	}
	if (cut)
		fields_open(out, NULL, '{');
	field_begin(out, cut ? "value" : NULL, "\"");
	if (out.as_json)
		json_add_string(out.to, buffer_bytes(&text));
	else
		spell_string(out.to, buffer_bytes(&text), format->style.strings, false);
	fields_words(out, "\"");
	field_flag(out, "truncated", "...", cut);
	if (cut)
		fields_close(out, '}');
}

static void describe_value(struct fields out, const struct trace_format *format,
			   struct source *source, struct marker_value item)
{
	if (item.kind == MARKER_SIGNED) {
		field_signed(out, NULL, "", (int64_t)item.value);
	} else if (item.kind == MARKER_UNSIGNED || (item.kind == MARKER_HEX && out.as_json)) {
		field_number(out, NULL, "", item.value);
	} else if (item.kind == MARKER_FLOAT) {
		const char *quote = out.as_json && !isfinite(marker_float(item.value)) ? "\"" : "";

		field_begin(out, NULL, "");
		buffer_add_text(out.to, quote);
		marker_spell_float(out.to, item.value);
		buffer_add_text(out.to, quote);
	} else if (item.kind == MARKER_UNAVAILABLE || (!item.value && item.kind != MARKER_HEX)) {
		field_choice(out, NULL, NULL, item.kind == MARKER_UNAVAILABLE ? "???" : "NULL");
	} else if (item.kind == MARKER_STRING) {
		describe_string(out, format, source, item.value);
	} else {
		field_hex(out, NULL, "", item.value);
	}
}

static void describe_marker(struct fields out, const struct trace_format *format,
			    const struct event *event)
{
	const struct marker_hit *hit = event->marker;

	field_text(out, "name", JSON_ONLY, hit->name);
	if (!out.as_json)
		spell_word(out.to, hit->name);
	fields_words(out, "(");
	fields_open(out, "args", '[');
	for (size_t i = 0; i < hit->count; i++) {
		if (i)
			fields_words(out, ", ");
		describe_value(out, format, event->source, hit->values[i]);
	}
	fields_close(out, ']');
	fields_words(out, ")");
}

static void describe_fault(struct fields out, const struct page_fault *fault)
{
	field_text(out, "kind", "--- ", fault->major ? "major" : "minor");
	field_hex(out, "address", " page fault at ", fault->address);
	field_text(out, "mapping", " in ", fault->mapping);
	if (page_fault_is_in_file(fault))
		field_hex(out, "offset", "+", fault->offset);
}

void describe_activity(struct fields out, const struct trace_format *format,
		       const struct event *event)
{
	struct frame code;

	if (event->kind == EVENT_MARKER) {
		describe_marker(out, format, event);
		return;
	}
	if (event->kind == EVENT_PAGE_FAULT) {
		describe_fault(out, &event->fault);
	} else {
		fields_words(out, "--- cpu sample");
		field_number(out, "period_ns", JSON_ONLY, event->sample_period_ns);
	}
	if (format_running_code(format, event, &code))
		describe_frame(out, "code", event->kind == EVENT_PAGE_FAULT ? " by " : " in ",
			       &code);
	fields_words(out, " ---");
}

void describe_loss(struct fields out, const struct event *loss)
{
	field_text(out, "kind", JSON_ONLY, loss_names[loss->loss.kind].key);
	field_number(out, "count", "--- lost ", loss->loss.count);
	fields_words(out, " %s%s ---", loss_names[loss->loss.kind].plural,
		     loss->tid == NO_THREAD && loss->loss.kind != LOST_OPERATIONS
			     ? " of threads that have ended"
			     : "");
}
