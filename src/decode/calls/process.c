#include "generated/process.h"
#include "abi/names.h"
#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/values.h"
#include "generated/namespace.h"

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

	if (!d->options->abbreviate && !d->options->omits_environment) {
		decode_string_list(d, address);
		return;
	}
	emit_unread(d->out, address);

	bool is_terminated = count_strings(d, address, &count);
	if (!is_terminated && (!count || d->out->lacks_capture))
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
	emit_plainly_named(d->out, signal, NUMBER_UNSIGNED, signal_name(signal));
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

static void emit_clone_flags(struct decoder *d, uint64_t value)
{
	uint64_t flags = value & ~(uint64_t)K_CSIGNAL;
	uint64_t signal = value & K_CSIGNAL;

	emit_begin(d->out, GROUP_FLAGS);
	if (flags || !signal)
		emit_constant(d->out, TABLE(d, clone_flags), flags);
	if (signal)
		decode_signal_number(d, signal);
	emit_end(d->out);
}

/* The order of clone's arguments varies between ABIs, so they show their names even without -N. */
static void begin_named(struct decoder *d, const char *name)
{
	emit_unlabeled_key(d->out, name);
	emit_begin(d->out, GROUP_PHRASE);
	emit_decoration(d->out, ARGUMENT_NAME);
	emit_decoration(d->out, name);
	emit_decoration(d->out, BETWEEN("="));
}

static void emit_named_argument(struct decoder *d, const char *name, const struct type *type,
				uint64_t index)
{
	begin_named(d, name);
	decode_scalar(d, type, d->call->args[index]);
	emit_end(d->out);
}

bool decode_clone_arguments(struct decoder *d)
{
	const uint64_t parent_flags = K_CLONE_PARENT_SETTID | K_CLONE_PIDFD;
	const uint64_t child_flags = K_CLONE_CHILD_SETTID | K_CLONE_CHILD_CLEARTID;
	uint64_t flags = d->call->args[0];

	if (!d->exiting) {
		emit_named_argument(d, "child_stack", TYPE(d, clone_address), 1);
		begin_named(d, "flags");
		emit_clone_flags(d, flags);
		emit_end(d->out);
		return !(flags & (parent_flags | child_flags | K_CLONE_SETTLS));
	}
	if (flags & parent_flags)
		emit_named_argument(d, "parent_tid",
				    flags & K_CLONE_PARENT_SETTID ? TYPE(d, written_pid)
								  : TYPE(d, written_fd),
				    2);
	if (flags & K_CLONE_SETTLS)
		emit_named_argument(
			d, "tls", call_succeeded(d) ? TYPE(d, thread_area) : TYPE(d, clone_address),
			CONSTANT(d, CLONE_TLS_REGISTER));
	if (flags & child_flags)
		emit_named_argument(d, "child_tidptr", TYPE(d, clone_address),
				    CONSTANT(d, CLONE_CHILD_TID_REGISTER));
	return true;
}

/* The fields of a wait status. */
#define STATUS_SIGNAL 0x7fU
#define STATUS_CORE 0x80U
#define STATUS_CODE 0xff00U
#define STATUS_CONTINUED 0xffffU
/* What PTRACE_O_TRACESYSGOOD adds to a stop's signal. */
#define SYSCALL_STOP 0x80U

/* -X does not reach into the condition. */
static void emit_status_signal(struct decoder *d, uint64_t signal)
{
	if (signal_name(signal))
		emit_symbol(d->out, signal_name(signal));
	else
		emit_unsigned(d->out, signal);
}

/* Returns the bits that the condition accounts for. */
static uint64_t emit_wait_condition(struct decoder *d, uint64_t status)
{
	uint64_t code = (status & STATUS_CODE) >> 8;

	if ((status & (STATUS_CORE | STATUS_SIGNAL)) == STATUS_SIGNAL) {
		emit_decoration(d->out, "WIFSTOPPED(s) && WSTOPSIG(s) == ");
		emit_status_signal(d, code & ~SYSCALL_STOP);
		if (code & SYSCALL_STOP)
			emit_decoration(d->out, " | 0x80");
		return STATUS_CODE | STATUS_SIGNAL;
	}
	if (status == STATUS_CONTINUED) {
		emit_decoration(d->out, "WIFCONTINUED(s)");
		return STATUS_CONTINUED;
	}
	if (status & STATUS_SIGNAL) {
		emit_decoration(d->out, "WIFSIGNALED(s) && WTERMSIG(s) == ");
		emit_status_signal(d, status & STATUS_SIGNAL);
		if (status & STATUS_CORE)
			emit_decoration(d->out, " && WCOREDUMP(s)");
		return STATUS_CORE | STATUS_SIGNAL;
	}
	emit_decoration(d->out, "WIFEXITED(s) && WEXITSTATUS(s) == ");
	emit_unsigned(d->out, code);
	return STATUS_CODE;
}

static void emit_wait_fields(struct decoder *d, uint64_t status)
{
	uint64_t code = (status & STATUS_CODE) >> 8;
	bool stopped = (status & (STATUS_CORE | STATUS_SIGNAL)) == STATUS_SIGNAL;

	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "value");
	emit_unsigned(d->out, status);
	emit_key(d->out, "state");
	if (status == STATUS_CONTINUED) {
		emit_symbol(d->out, "continued");
	} else if (status & STATUS_SIGNAL) {
		emit_symbol(d->out, stopped                ? "stopped"
				    : status & STATUS_CORE ? "dumped"
							   : "killed");
		emit_key(d->out, "signal");
		emit_status_signal(d, stopped ? code & ~SYSCALL_STOP : status & STATUS_SIGNAL);
	} else {
		emit_symbol(d->out, "exited");
		emit_key(d->out, "status");
		emit_unsigned(d->out, code);
	}
	if (status >> 16) {
		emit_key(d->out, "event");
		emit_constant(d->out, TABLE(d, wait_event), status >> 16);
	}
	emit_end(d->out);
}

void decode_wait_status(struct decoder *d, uint64_t status)
{
	if ((status & 0xff) == 0xff && status != STATUS_CONTINUED) {
		emit_hex(d->out, status);
		return;
	}
	if (d->out->prefers_fields) {
		emit_wait_fields(d, status);
		return;
	}
	emit_begin(d->out, GROUP_FLAGS);
	emit_begin(d->out, GROUP_WORD);
	emit_decoration(d->out, "{");
	status &= ~emit_wait_condition(d, status);
	emit_decoration(d->out, "}");
	emit_end(d->out);
	if (status >> 16) {
		emit_begin(d->out, GROUP_WORD);
		emit_constant(d->out, TABLE(d, wait_event), status >> 16);
		emit_decoration(d->out, "<<16");
		emit_end(d->out);
	}
	if (status & 0xffff)
		emit_hex(d->out, status & 0xffff);
	emit_end(d->out);
}

/* Its first field is its size. */
void decode_namespace_request(struct decoder *d, remote_ptr address)
{
	struct fetched request;

	if (!fetch_or_emit_address(d, address, OFFSET(d, ns_id_req, spare), &request))
		return;

	uint64_t size = FIELD(d, request.bytes, ns_id_req, size);
	bool is_large_enough = size >= SIZE(d, ns_id_req);
	if (is_large_enough && fetch_bytes(d, address, SIZE(d, ns_id_req), &request)) {
		decode_versioned(d, TYPE(d, ns_id_req), address, size);
		return;
	}
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "size");
	emit_unsigned(d->out, size);
	if (is_large_enough)
		emit_mark(d->out, MARK_UNREADABLE);
	emit_end(d->out);
}
