/* -e kvm=: why a virtual CPU has stopped running. */
#include "decode/ioctl/parts.h"
#include "generated/ioctl_kvm.h"
#include "generated/ioctl_names.h"

#define STATE_SIZE 64
#define PORT_DATA_LIMIT 4096

/* What d->saved holds. */
enum {
	SAVED_ADDRESS,
	SAVED_NUMBER,
	SAVED_AFTER, /* Where in d->saved_bytes the second state begins, or 0. */
	SAVED_SHOWS_AFTER,
};

/* The width counts the 0x, which a zero lacks. */
void decode_padded_hex(struct decoder *d, uint64_t value, uint64_t width)
{
	emit_begin_spelled(d->out, value, NUMBER_HEX);
	emit_padded(d->out, value, value ? NUMBER_HEX : NUMBER_UNSIGNED,
		    (unsigned)width - (value ? 2 : 0));
	emit_end(d->out);
}

static void emit_reason_name(struct decoder *d, uint64_t reason)
{
	const char *name = constant_name(TABLE(d, kvm_exit_reason), reason);

	emit_symbol(d->out, name ? name : "KVM_EXIT_???");
}

void decode_exit_number(struct decoder *d, uint64_t reason)
{
	emit_unsigned(d->out, reason);
	if (!d->saved[SAVED_SHOWS_AFTER] && !constant_name(TABLE(d, kvm_exit_reason), reason))
		return;
	emit_begin(d->out, GROUP_NOTE);
	emit_reason_name(d, reason);
	emit_end(d->out);
}

static uint64_t port_data_size(const struct decoder *d, struct bytes port)
{
	return FIELD(d, port, kvm_io_exit, size) * FIELD(d, port, kvm_io_exit, count);
}

/* Keeps the struct, and then the data of a port if it can be read. */
static bool save_state(struct decoder *d)
{
	remote_ptr address = d->saved[SAVED_ADDRESS];
	struct fetched state;
	struct fetched data;

	if (!fetch_regardless(d, address, STATE_SIZE, &state))
		return false;
	buffer_add(&d->saved_bytes, state.room, STATE_SIZE);

	struct bytes port = slice(state.bytes, SIZE(d, kvm_run), STATE_SIZE);
	if (FIELD(d, state.bytes, kvm_run, exit_reason) == K_KVM_EXIT_IO &&
	    port_data_size(d, port) <= PORT_DATA_LIMIT &&
	    fetch_bytes(d, address + FIELD(d, port, kvm_io_exit, data_offset),
			port_data_size(d, port), &data))
		buffer_add(&d->saved_bytes, data.room, data.bytes.length);
	return true;
}

bool decode_virtual_cpu_run(struct decoder *d)
{
	struct bytes place;

	if (d->exiting) {
		emit_key(d->out, "argp");
		emit_hex(d->out, ioctl_argument(d));
		return true;
	}
	if (d->options->kvm &&
	    d->source->fact(d->source, FACT_VIRTUAL_CPU, (uint32_t)d->call->args[0], &place)) {
		d->saved[SAVED_ADDRESS] = storage_load(sizeof(uint64_t), place, 0);
		d->saved[SAVED_NUMBER] = storage_load(sizeof(uint64_t), place, sizeof(uint64_t));
		if (!save_state(d))
			d->saved[SAVED_ADDRESS] = 0;
	}
	return false;
}

static void emit_port(struct decoder *d, struct bytes port, struct bytes data)
{
	struct array array;

	emit_key(d->out, "io");
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, kvm_io_exit), port);
	emit_key(d->out, "data");
	if (data.length == port_data_size(d, port) && (call_succeeded(d) || !data.length)) {
		for (array_in(d, &array, data, 1); array_next(d, &array);)
			decode_in_place(d, TYPE(d, kvm_io_byte), array.element.bytes);
	} else {
		emit_unread(d->out,
			    d->saved[SAVED_ADDRESS] + FIELD(d, port, kvm_io_exit, data_offset));
	}
	emit_end(d->out);
}

static struct bytes saved_state(const struct decoder *d, bool is_after)
{
	struct bytes both = buffer_bytes(&d->saved_bytes);
	size_t middle = d->saved[SAVED_AFTER] ? d->saved[SAVED_AFTER] : both.length;

	return is_after ? slice(both, middle, SIZE_MAX) : slice(both, 0, middle);
}

static void emit_state(struct decoder *d, struct bytes state)
{
	uint64_t reason = FIELD(d, state, kvm_run, exit_reason);
	struct bytes details = slice(state, SIZE(d, kvm_run), STATE_SIZE - SIZE(d, kvm_run));

	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, kvm_run), state);
	if (reason == K_KVM_EXIT_IO || reason == K_KVM_EXIT_MMIO) {
		emit_unlabeled_key(d->out, "details");
		emit_begin(d->out, GROUP_STRUCT);
		if (reason == K_KVM_EXIT_IO) {
			emit_port(d, details, slice(state, STATE_SIZE, SIZE_MAX));
		} else {
			emit_key(d->out, "mmio");
			decode_in_place(d, TYPE(d, kvm_mmio_exit), details);
		}
		emit_end(d->out);
	}
	emit_end(d->out);
}

void decode_exit_reason(struct decoder *d)
{
	size_t middle = d->saved_bytes.length;

	if (!d->saved[SAVED_ADDRESS] || !save_state(d))
		return;
	d->saved[SAVED_AFTER] = middle;
	emit_unlabeled_key(d->out, "exit_reason");
	emit_reason_name(d, FIELD(d, saved_state(d, true), kvm_run, exit_reason));
	if (d->options->kvm == KVM_RUN_STATE && d->out->prefers_fields) {
		emit_key(d->out, "before");
		emit_state(d, saved_state(d, false));
		emit_key(d->out, "after");
		emit_state(d, saved_state(d, true));
	}
}

bool decode_virtual_cpu(struct decoder *d, bool is_after)
{
	struct bytes state = saved_state(d, is_after);

	if (d->options->kvm != KVM_RUN_STATE || !call_is(d->call, "ioctl") || d->options->raw ||
	    ioctl_request(d) != K_KVM_RUN || !state.length)
		return false;
	d->saved[SAVED_SHOWS_AFTER] = is_after;
	emit_decoration(d->out, " VCPU:");
	emit_unsigned(d->out, d->saved[SAVED_NUMBER]);
	emit_decoration(d->out, is_after ? "> " : "< ");
	emit_state(d, state);
	return true;
}
