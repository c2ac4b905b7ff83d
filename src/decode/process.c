#include "generated/process.h"
#include "abi/names.h"
#include "decode/arrays.h"
#include "decode/buffers.h"

/* More pointers than the kernel's largest argument area could hold. */
#define MOST_VARIABLES (1U << 20)

void decode_string_list(struct decoder *d, remote_ptr address)
{
	struct array array;

	array_at(d, &array, address, NO_LIMIT, word_size(d));
	array.ends_at_zero = true;
	while (array_next(d, &array))
		decode_string(d, storage_load(word_size(d), array.element.bytes, 0), NO_LIMIT);
}

/* False if memory ends before the NULL. */
static bool count_strings(struct decoder *d, remote_ptr address, uint64_t *count)
{
	for (*count = 0; *count < MOST_VARIABLES; ++*count) {
		uint64_t string;

		if (!fetch_integer(d, address + *count * word_size(d), word_size(d), &string))
			return false;
		if (!string)
			return true;
	}
	return false;
}

void decode_environment(struct decoder *d, remote_ptr address)
{
	uint64_t count;

	if (!d->options->abbreviate) {
		decode_string_list(d, address);
		return;
	}
	emit_unread(d->out, address);

	bool is_terminated = count_strings(d, address, &count);
	if (!is_terminated && !count)
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_unsigned(d->out, count);
	emit_decoration(d->out, count == 1 ? " var" : " vars");
	if (!is_terminated)
		emit_decoration(d->out, ", unterminated");
	emit_end(d->out);
}

/* Unlike other signal numbers, this one has 64 bits and no sign. */
void decode_exit_signal(struct decoder *d, uint64_t signal)
{
	emit_named(d->out, signal, NUMBER_UNSIGNED, signal_name(signal));
}

bool decode_resumed_call(struct decoder *d)
{
	const struct syscall *resumed = d->call->resumes;

	emit_unlabeled_key(d->out, "resumes");
	emit_begin(d->out, GROUP_PHRASE);
	emit_decoration(d->out, "<... resuming interrupted ");
	if (resumed)
		emit_symbol(d->out, resumed->name);
	else
		emit_decoration(d->out, "system call");
	emit_decoration(d->out, " ...>");
	emit_end(d->out);
	return true;
}
