#include "report/json_events.h"

#include "base/clock.h"
#include "emit/json.h"
#include "report/additions_json.h"
#include "report/json_members.h"

void json_begin_event(struct buffer *object, const struct trace_format *format, const char *type,
		      const struct event *event)
{
	struct bytes name;

	json_member_text(object, "{\"type\":", type);
	json_member_number(object, ",\"pid\":", (uint64_t)event->tid);
	if (format->decode.pid_details & PID_DETAIL_NAME && event_can_show_name(event) &&
	    event->source->fact(event->source, FACT_PID_NAME, 0, &name)) {
		buffer_add_text(object, ",\"comm\":");
		json_add_string(object, name);
	}
	json_member_number(object, ",\"time_us\":", event->realtime_ns / NS_PER_US);
}

void json_add_call_identity(struct buffer *object, const struct trace_format *format,
			    const struct event *entry)
{
	const struct call *call = entry->call;

	buffer_add_text(object, ",\"name\":\"");
	format_call_name(object, call->syscall, call->number);
	buffer_add_char(object, '"');
	if (!abi_is_native(call->abi))
		json_member_text(object, ",\"abi\":", abi_designator(call->abi));
	if (format->call_numbers) {
		buffer_add_text(object, ",\"number\":");
		json_add_integer(object, call->number, true);
	}
	if (format->instruction_pointers)
		json_member_hex(object, ",\"ip\":", entry->instruction_pointer);
}

void json_add_call_outcome(struct buffer *object, const struct trace_format *format,
			   struct decoder *decoder, const struct event *exit)
{
	static const char *const states[] = {[CALL_UNFINISHED] = "unfinished",
					     [CALL_UNAVAILABLE] = "unavailable",
					     [CALL_DETACHED] = "detached"};
	const struct call *call = exit->call;

	decode_exit(decoder, exit);
	if (call->state == CALL_RETURNED) {
		decode_result(decoder, exit);
		json_member_number(object, ",\"duration_ns\":", call->wall_ns);
	} else {
		json_member_text(object, ",\"ret\":null,\"state\":", states[call->state]);
	}
	if (call->tampered & (TAMPERED_RESULT | TAMPERED_MEMORY))
		buffer_add_text(object, ",\"injected\":true");
	if (call->tampered & TAMPERED_TIME)
		buffer_add_text(object, ",\"delayed\":true");
	json_add_call_notes(object, format, call);
}

void json_member_signal(struct buffer *object, const char *key, int signal)
{
	buffer_add_text(object, key);
	buffer_add_char(object, '"');
	format_signal_name(object, signal);
	buffer_add_char(object, '"');
}

void json_add_death(struct buffer *object, const struct event *event)
{
	if (event->kind == EVENT_EXITED) {
		json_member_number(object, ",\"status\":", (uint64_t)event->exit_status);
		return;
	}
	json_member_signal(object, ",\"signal\":", event->signal.number);
	buffer_add_text(object, event->signal.core_dumped ? ",\"core_dumped\":true" : "");
}
