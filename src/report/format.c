#include "report/format.h"

#include "abi/names.h"
#include <inttypes.h>

struct decode_options format_options_for(const struct trace_format *format, const struct call *call)
{
	struct decode_options options = format->decode;

	options.abbreviate = syscall_set_has(&format->abbreviated, call->abi, call_row(call));
	options.opaque = syscall_set_has(&format->opaque, call->abi, call_row(call));
	options.raw = syscall_set_has(&format->raw, call->abi, call_row(call));
	return options;
}

void format_call_name(struct buffer *text, const struct syscall *syscall, uint64_t number)
{
	if (syscall) {
		if (syscall->is_operation)
			buffer_add_text(text, "io_uring:");
		buffer_add_text(text, syscall->name);
		return;
	}
	buffer_add_text(text, "syscall_0x");
	buffer_add_digits(text, number, 16, 0, '0');
}

void format_call_title(struct buffer *text, const struct call *call)
{
	format_call_name(text, call->syscall, call->number);
	if (call->operation_id)
		buffer_printf(text, "[0x%" PRIx64 "]", call->user_data);
}

void format_signal_name(struct buffer *text, int signal)
{
	const char *name = signal_name((uint64_t)signal);

	if (name)
		buffer_add_text(text, name);
	else
		buffer_add_signed(text, signal);
}

bool format_running_code(const struct trace_format *format, const struct event *event,
			 struct frame *code)
{
	const struct stack *stack = event->source->stack(event->source);
	size_t index = 0;

	if (!stack || !stack->count)
		return false;
	*code = stack_next_frame(stack, &index, format->stack_detail);
	return true;
}

bool format_shows_environment(const struct trace_format *format, enum abi abi)
{
	uint64_t execve = (uint64_t)syscall_number_by_name(abi, "execve");

	return !syscall_set_has(&format->abbreviated, abi, execve) &&
	       !syscall_set_has(&format->opaque, abi, execve) &&
	       !syscall_set_has(&format->raw, abi, execve);
}
