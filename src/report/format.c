#include "report/format.h"

#include "abi/names.h"

void format_call_name(struct buffer *text, const struct syscall *syscall, uint64_t number)
{
	if (syscall) {
		buffer_add_text(text, syscall->name);
		return;
	}
	buffer_add_text(text, "syscall_0x");
	buffer_add_digits(text, number, 16, 0, '0');
}

void format_signal_name(struct buffer *text, int signal)
{
	const char *name = signal_name((uint64_t)signal);

	if (name)
		buffer_add_text(text, name);
	else
		buffer_add_signed(text, signal);
}
