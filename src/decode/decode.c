#include "decode/decode.h"

#include "base/memory.h"
#include "decode/beside.h"
#include "decode/walk.h"
#include "generated/siginfo.h"

/* For each entry, exit or result. No honest call comes near them. */
#define READ_LIMIT (UINT64_C(64) << 20) /* Beyond what -s asks for. */
#define ELEMENT_LIMIT (1U << 18)
#define NESTING_LIMIT 16

struct decoder *decoder_new(struct emitter *out)
{
	struct decoder *d = xcalloc(1, sizeof *d);

	d->out = out;
	d->walk.is_finished = true;
	return d;
}

void decoder_free(struct decoder *d)
{
	if (!d)
		return;
	buffer_release(&d->saved_bytes);
	buffer_release(&d->walk.text);
	free(d->out);
	free(d);
}

bool enter_nested(struct decoder *d)
{
	if (d->walk.nesting == NESTING_LIMIT) {
		emit_mark(d->out, MARK_MORE);
		return false;
	}
	d->walk.nesting++;
	return true;
}

void leave_nested(struct decoder *d)
{
	d->walk.nesting--;
}

static void attend_to(struct decoder *d, struct source *source, const struct call *call,
		      enum abi abi)
{
	d->source = source;
	d->call = call;
	d->abi = abi;
	d->exiting = false;
	d->walk.bytes_left = READ_LIMIT + d->options->string_limit;
	d->walk.elements_left = ELEMENT_LIMIT;
	if (d->out) {
		d->walk.has_unmarked_miss |= d->out->lacks_capture;
		d->out->lacks_capture = false;
	}
}

static void reset_output(struct decoder *d, bool tidy)
{
	d->out->operations->reset(d->out, tidy);
}

static bool is_raw(const struct decoder *d)
{
	return !d->call->syscall || d->options->raw;
}

static void emit_raw_arguments(struct decoder *d)
{
	static const char *const names[SYSCALL_MAX_ARGS] = {"arg1", "arg2", "arg3",
							    "arg4", "arg5", "arg6"};
	size_t count = d->call->syscall ? d->call->syscall->arg_count : SYSCALL_MAX_ARGS;

	for (size_t i = 0; i < count; i++) {
		emit_key(d->out, names[i]);
		emit_hex(d->out, d->call->args[i]);
	}
}

bool decode_entry(struct decoder *d, const struct event *entry,
		  const struct decode_options *options)
{
	d->options = options;
	attend_to(d, entry->source, entry->call, entry->call->abi);
	memset(d->saved, 0, sizeof d->saved);
	d->saved_bytes.length = 0;
	d->walk.has_unmarked_miss = false;
	d->walk.directory = WORKING_DIRECTORY;

	reset_output(d, false);
	emit_key(d->out, "args");
	emit_begin(d->out, GROUP_ARGUMENTS);
	if (is_raw(d))
		emit_raw_arguments(d);
	d->walk.is_finished = is_raw(d) || walk_entry(d);
	if (d->walk.is_finished)
		emit_end(d->out);
	return d->walk.is_finished;
}

void decode_exit(struct decoder *d, const struct event *exit)
{
	if (d->walk.is_finished)
		return;
	d->walk.is_finished = true;
	if (exit->call->state == CALL_RETURNED) {
		attend_to(d, exit->source, exit->call, exit->call->abi);
		d->exiting = true;
		walk_exit(d);
	}
	reset_output(d, true);
}

void decode_result(struct decoder *d, const struct event *exit)
{
	attend_to(d, exit->source, exit->call, exit->call->abi);
	d->exiting = true;
	if (d->call->error) {
		d->out->operations->error(d->out, d->call->error);
	} else if (!is_raw(d) && d->walk.result->result_count) {
		walk_result(d);
	} else {
		emit_key(d->out, "ret");
		emit_number(d->out, storage_truncate(word_size(d), (uint64_t)d->call->result),
			    is_raw(d) ? NUMBER_HEX : NUMBER_UNSIGNED);
	}
	if (d->options->new_namespaces && !d->call->error && !is_raw(d))
		emit_new_namespaces(d);
	if (d->walk.has_unmarked_miss || d->out->lacks_capture) {
		emit_begin_labeled(d->out, GROUP_RESULT_NOTE, "capture");
		emit_unlabeled_key(d->out, "state");
		emit_symbol(d->out, "partly not captured");
		emit_end(d->out);
	}
}

void decode_transfer(struct decoder *d, const struct event *exit, struct transfer_visitor *visitor)
{
	attend_to(d, exit->source, exit->call, exit->call->abi);
	d->exiting = true;
	visit_transfer(d, visitor);
}

bool decode_operands(const struct event *entry, struct operand_visitor *visitor)
{
	static const struct decode_options options = {0};
	struct decoder d = {.options = &options};

	attend_to(&d, entry->source, entry->call, entry->call->abi);
	return d.call->syscall && visit_operands(&d, visitor);
}

bool decode_returns_descriptor(const struct event *entry)
{
	static const struct decode_options options = {0};
	struct decoder d = {.options = &options};

	attend_to(&d, &empty_source, entry->call, entry->call->abi);
	return d.call->syscall && returns_descriptor(&d);
}

void decode_signal(struct decoder *d, const struct event *signal,
		   const struct decode_options *options)
{
	d->options = options;
	attend_to(d, signal->source, NULL, abi_traits(signal->abi)->native);
	reset_output(d, false);
	emit_key(d->out, "info");
	decode_in_place(d, TYPE(d, siginfo), (struct bytes){signal->signal.info, SIGINFO_SIZE});
}
