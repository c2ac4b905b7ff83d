/* Signal sets, handlers and frames. */
#include "abi/names.h"
#include "decode/memory.h"
#include "generated/siginfo.h"
#include "generated/signal.h"

#define SIGSET_SIZE (SIGNAL_MAX / 8)

/* A set that is two thirds full shows what it lacks. */
static void emit_signals(struct decoder *d, uint64_t mask, unsigned bits)
{
	bool is_inverted = (unsigned)__builtin_popcountll(mask) >= bits * 2 / 3;

	emit_span(d->out, SPAN_PLAIN);
	emit_begin(d->out, is_inverted ? GROUP_COMPLEMENT : GROUP_SET);
	for (unsigned signal = 1; signal <= bits; signal++, mask >>= 1)
		if ((mask & 1) != is_inverted)
			emit_named(d->out, signal, NUMBER_UNSIGNED,
				   signal_name(signal) + strlen("SIG"));
	emit_end(d->out);
	emit_span(d->out, SPAN_END);
}

void decode_signal_mask(struct decoder *d, uint64_t mask)
{
	emit_signals(d, mask, SIGNAL_MAX);
}

void decode_old_signal_mask(struct decoder *d, uint64_t mask)
{
	emit_signals(d, mask, 32);
}

/* rt_sigpending fills any start of a set. */
void decode_sigset_start(struct decoder *d, remote_ptr address, uint64_t size)
{
	uint64_t mask = 0;

	if (size && size <= SIGSET_SIZE && fetch(d, address, &mask, size))
		emit_signals(d, mask, size > sizeof(uint32_t) ? SIGNAL_MAX : 32);
	else
		emit_unread(d->out, address);
}

void decode_sigset(struct decoder *d, remote_ptr address, uint64_t size)
{
	if (size < word_size(d))
		emit_unread(d->out, address);
	else
		decode_sigset_start(d, address, size);
}

void decode_former_mask(struct decoder *d)
{
	emit_unlabeled_key(d->out, "old_mask");
	emit_begin(d->out, GROUP_PHRASE);
	emit_decoration(d->out, "old mask ");
	decode_old_signal_mask(d, (uint32_t)d->call->result);
	emit_end(d->out);
}

void decode_former_handler(struct decoder *d)
{
	const char *name = constant_name(TABLE(d, special_handler), (uint64_t)d->call->result);

	if (!name)
		return;
	emit_unlabeled_key(d->out, "handler");
	emit_symbol(d->out, name);
}

void decode_taken_signal(struct decoder *d)
{
	const char *name = signal_name((uint64_t)d->call->result);

	if (!name)
		return;
	emit_unlabeled_key(d->out, "signal");
	emit_symbol(d->out, name);
}

bool decode_rt_signal_frame(struct decoder *d)
{
	remote_ptr address = d->call->stack_pointer + OFFSET(d, rt_signal_frame, mask);

	emit_key(d->out, "sigmask");
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "mask");
	decode_sigset(d, address, SIGSET_SIZE);
	emit_end(d->out);
	return true;
}

bool decode_signal_frame(struct decoder *d)
{
	struct fetched frame;

	emit_unlabeled_key(d->out, "sigmask");
	if (!fetch_or_emit_address(d, d->call->stack_pointer, SIZE(d, signal_frame), &frame))
		return true;
	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "mask");
	decode_signal_mask(d, FIELD(d, frame.bytes, signal_frame, high_mask) << 32 |
				      FIELD(d, frame.bytes, signal_frame, low_mask));
	emit_end(d->out);
	return true;
}

/* A call of the thread's own ABI shows as its macro; another's keeps its number. */
void decode_syscall_number(struct decoder *d, uint64_t number, uint64_t architecture)
{
	enum abi abi = abi_of_audit_arch(architecture);
	bool is_x32 = architecture == K_AUDIT_ARCH_X86_64 && (number & K_X32_SYSCALL_BIT);
	/* A signal that is delivered is about the call that the thread has just made. */
	bool is_own = !is_x32 && (!d->call || abi == d->abi);
	const struct syscall *call = NULL;

	if (abi_is_kin(abi, d->abi))
		call = syscall_by_number(abi, is_x32 ? number - K_X32_SYSCALL_BIT : number);
	if (!call || emit_constant_style(d->out) == CONSTANTS_RAW) {
		emit_named(d->out, number, NUMBER_UNSIGNED, NULL);
	} else if (!is_own) {
		emit_named(d->out, number, NUMBER_UNSIGNED, NULL);
		emit_begin(d->out, GROUP_NOTE);
		emit_symbol(d->out, call->name);
		emit_end(d->out);
	} else if (emit_begin_symbolic(d->out, number, NUMBER_UNSIGNED)) {
		emit_begin(d->out, GROUP_WORD);
		emit_decoration(d->out, "__NR_");
		emit_symbol(d->out, call->name);
		emit_end(d->out);
		emit_end_symbolic(d->out);
	}
}
