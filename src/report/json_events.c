#include "report/json_events.h"

#include "base/clock.h"
#include "report/additions.h"

void json_add_origin(struct buffer *object, const struct trace_format *format,
		     const struct event *event, const struct thread_identity *thread)
{
	struct fields out = json_fields(object);
	struct bytes fact;

	field_signed(out, "pid", JSON_ONLY, event->tid);
	if (format->decode.pid_details & PID_DETAIL_NAME && *thread->name &&
	    event_is(event, EVENT_SHOWS_NAME))
		field_text(out, "comm", JSON_ONLY, thread->name);
	field_number(out, "time_us", JSON_ONLY, event->realtime_ns / NS_PER_US);
	if (format->decode.contexts && event->kind == EVENT_CALL_ENTRY &&
	    event->source->fact(event->source, FACT_CONTEXT, 0, &fact)) {
		AUTO_BUFFER struct buffer context = {0};

		decode_context_text(&context, fact, &format->decode);
		field_text(out, "context", JSON_ONLY, buffer_string(&context));
	}
	if (format->time_form == TIME_MONOTONIC)
		field_number(out, "monotonic_us", JSON_ONLY, event->monotonic_ns / NS_PER_US);
}

void json_add_call_identity(struct buffer *object, const struct trace_format *format,
			    const struct event *entry)
{
	struct fields out = json_fields(object);
	const struct call *call = entry->call;

	fields_open(out, "name", '"');
	format_call_name(object, call->syscall, call->number);
	fields_close(out, '"');
	if (call->operation_id)
		field_hex(out, "user_data", JSON_ONLY, call->user_data);
	if (!abi_is_native(call->abi))
		field_text(out, "abi", JSON_ONLY, abi_designator(call->abi));
	if (format->call_numbers)
		field_signed(out, "number", JSON_ONLY, (int64_t)call->number);
	if (format->instruction_pointers)
		field_hex(out, "ip", JSON_ONLY, entry->instruction_pointer);
}

void json_add_call_outcome(struct buffer *object, const struct trace_format *format,
			   struct decoder *decoder, const struct event *exit)
{
	static const char *const states[] = {[CALL_UNFINISHED] = "unfinished",
					     [CALL_UNAVAILABLE] = "unavailable",
					     [CALL_DETACHED] = "detached"};
	struct fields out = json_fields(object);
	const struct call *call = exit->call;

	decode_exit(decoder, exit);
	if (call->state == CALL_RETURNED) {
		decode_result(decoder, exit);
		field_number(out, "duration_ns", JSON_ONLY, call->wall_ns);
	} else {
		field_choice(out, "ret", NULL, JSON_ONLY);
		field_text(out, "state", JSON_ONLY, states[call->state]);
	}
	field_flag(out, "injected", JSON_ONLY,
		   call->tampered & (TAMPERED_RESULT | TAMPERED_MEMORY));
	field_flag(out, "delayed", JSON_ONLY, call->tampered & TAMPERED_TIME);
	describe_call_notes(out, format, exit);
}

void field_signal(struct fields out, const char *key, const char *label, int signal)
{
	AUTO_BUFFER struct buffer name = {0};

	format_signal_name(&name, signal);
	field_text(out, key, label, buffer_string(&name));
}

void describe_death(struct fields out, const struct event *event)
{
	if (event->kind == EVENT_EXITED) {
		field_signed(out, "status", "exited with ", event->exit_status);
		return;
	}
	field_signal(out, "signal", "killed by ", event->signal.number);
	field_flag(out, "core_dumped", " (core dumped)", event->signal.core_dumped);
}
