#include "report/additions_json.h"

#include "emit/json.h"
#include "report/json_members.h"

#include <math.h>

void json_add_lock(struct buffer *object, const struct lock_wait *lock)
{
	json_member_text(object, ",\"lock\":{\"kind\":", lock_kind_name(lock->kind));
	json_member_hex(object, ",\"address\":", lock->address);
	if (lock->name)
		json_member_text(object, ",\"name\":", lock->name);
	if (lock->holder)
		json_member_number(object, ",\"holder\":", (uint64_t)lock->holder);
	if (lock->site)
		json_member_text(object, ",\"site\":", lock->site);
	buffer_add_char(object, '}');
}

static void add_schedule(struct buffer *object, const struct call_schedule *schedule)
{
	json_member_number(object, ",\"sched\":{\"cpu_ns\":", schedule->cpu_ns);
	json_member_number(object, ",\"runq_ns\":", schedule->runq_ns);
	json_member_number(object, ",\"blocked_ns\":", schedule->blocked_ns);
	json_member_number(object, ",\"tracer_ns\":", schedule->tracer_ns);
	if (schedule->successor_kind == SUCCESSOR_TRACED) {
		json_member_number(object, ",\"successor\":", (uint64_t)schedule->successor);
		json_member_number(object, ",\"to_successor_ns\":", schedule->to_successor_ns);
	} else if (schedule->successor_kind == SUCCESSOR_UNTRACED) {
		buffer_add_text(object, ",\"successor\":null");
	}
	if (schedule->successor_kind == SUCCESSOR_UNWATCHED)
		buffer_add_text(object, ",\"switches_unseen\":true");
	else if (schedule->successor_kind != SUCCESSOR_NONE)
		json_member_number(object, ",\"back_ns\":", schedule->back_ns);
	buffer_add_char(object, '}');
}

void json_add_call_notes(struct buffer *object, const struct trace_format *format,
			 const struct call *call)
{
	if (format->locks && call->lock)
		json_add_lock(object, call->lock);
	if (format->schedules && call->schedule && call->state == CALL_RETURNED)
		add_schedule(object, call->schedule);
}

static void add_float(struct buffer *object, uint64_t bits)
{
	const char *quote = isfinite(marker_float(bits)) ? "" : "\"";

	buffer_add_text(object, quote);
	marker_spell_float(object, bits);
	buffer_add_text(object, quote);
}

/* Wrapped if it has an annotation, as any array's element is. */
static void add_string(struct buffer *object, struct source *source, remote_ptr address,
		       uint32_t limit)
{
	AUTO_BUFFER struct buffer text = {0};
	bool cut;

	if (!marker_read_string(source, address, limit, &text, &cut)) {
		json_member_hex(object, "{\"value\":null,\"address\":", address);
		buffer_add_char(object, '}');
		return;
	}
	buffer_add_text(object, cut ? "{\"value\":" : "");
	json_add_string(object, buffer_bytes(&text));
	buffer_add_text(object, cut ? ",\"truncated\":true}" : "");
}

static void add_marker(struct buffer *object, const struct event *event, uint32_t string_limit)
{
	const struct marker_hit *hit = event->marker;

	json_member_text(object, ",\"name\":", hit->name);
	buffer_add_text(object, ",\"args\":[");
	for (size_t i = 0; i < hit->count; i++) {
		enum marker_value_kind kind = hit->values[i].kind;
		uint64_t value = hit->values[i].value;

		buffer_add_text(object, i ? "," : "");
		if (kind == MARKER_SIGNED || kind == MARKER_UNSIGNED || kind == MARKER_HEX)
			json_add_integer(object, value, kind == MARKER_SIGNED);
		else if (kind == MARKER_FLOAT)
			add_float(object, value);
		else if (kind == MARKER_UNAVAILABLE || !value)
			buffer_add_text(object, "null");
		else if (kind == MARKER_POINTER)
			json_member_hex(object, "", value);
		else
			add_string(object, event->source, value, string_limit);
	}
	buffer_add_char(object, ']');
}

static void add_fault(struct buffer *object, const struct page_fault *fault)
{
	json_member_text(object, ",\"kind\":", fault->major ? "major" : "minor");
	json_member_hex(object, ",\"address\":", fault->address);
	if (fault->mapping)
		json_member_text(object, ",\"mapping\":", fault->mapping);
	if (page_fault_is_in_file(fault))
		json_member_hex(object, ",\"offset\":", fault->offset);
}

const char *json_activity_type(const struct event *event)
{
	if (event->kind == EVENT_MARKER)
		return "marker";
	return event->kind == EVENT_PAGE_FAULT ? "page_fault" : "sample";
}

void json_add_activity(struct buffer *object, const struct trace_format *format,
		       const struct event *event)
{
	struct frame code;

	if (event->kind == EVENT_MARKER) {
		add_marker(object, event, format->decode.string_limit);
		return;
	}
	if (event->kind == EVENT_PAGE_FAULT)
		add_fault(object, &event->fault);
	else
		json_member_number(object, ",\"period_ns\":", event->sample_period_ns);
	if (format_running_code(format, event, &code)) {
		buffer_add_text(object, ",\"code\":");
		json_add_frame(object, &code);
	}
}
