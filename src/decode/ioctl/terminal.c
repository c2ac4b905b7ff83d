/* The fields of termios. strace leaves plain flags empty when none is set, even after a "|". */
#include "generated/ioctl_terminal.h"

#include "decode/described.h"

#define OUTPUT_DELAY_MASK 0xff00

static void emit_plain_flags(struct decoder *d, const struct constant_table *table, uint64_t value)
{
	if (value)
		emit_constant(d->out, table, value);
	else
		emit_decoration(d->out, "");
}

void decode_terminal_input_modes(struct decoder *d, uint64_t modes)
{
	emit_begin(d->out, GROUP_FLAGS);
	emit_plain_flags(d, TABLE(d, terminal_input_flags), modes);
	emit_end(d->out);
}

void decode_terminal_output_modes(struct decoder *d, uint64_t modes)
{
	emit_begin(d->out, GROUP_FLAGS);
	emit_constant(d->out, TABLE(d, terminal_output_delays), modes & OUTPUT_DELAY_MASK);
	emit_plain_flags(d, TABLE(d, terminal_output_flags), modes & ~(uint64_t)OUTPUT_DELAY_MASK);
	emit_end(d->out);
}

void decode_terminal_control_modes(struct decoder *d, uint64_t modes)
{
	const uint64_t fields = K_CBAUD | K_CBAUD << K_IBSHIFT | K_CSIZE;
	uint64_t input_speed = modes >> K_IBSHIFT & K_CBAUD;

	emit_begin(d->out, GROUP_FLAGS);
	emit_constant(d->out, TABLE(d, baud_rate), modes & K_CBAUD);
	if (input_speed) {
		emit_begin(d->out, GROUP_WORD);
		emit_constant(d->out, TABLE(d, baud_rate), input_speed);
		emit_decoration(d->out, "<<");
		emit_named(d->out, K_IBSHIFT, NUMBER_HEX, "IBSHIFT");
		emit_end(d->out);
	}
	emit_constant(d->out, TABLE(d, character_size), modes & K_CSIZE);
	emit_plain_flags(d, TABLE(d, terminal_control_flags), modes & ~fields);
	emit_end(d->out);
}

void decode_terminal_local_modes(struct decoder *d, uint64_t modes)
{
	emit_begin(d->out, GROUP_FLAGS);
	emit_plain_flags(d, TABLE(d, terminal_local_flags), modes);
	emit_end(d->out);
}

/* [[VINTR]=0x3, ...]. JSON has the plain array. */
void decode_control_characters(struct decoder *d, struct bytes characters)
{
	emit_begin(d->out, GROUP_ARRAY);
	for (size_t i = 0; i < characters.length; i++) {
		const char *name = constant_name(TABLE(d, control_character), i);

		emit_begin_spelled(d->out, characters.data[i], NUMBER_HEX);
		emit_decoration(d->out, BETWEEN("["));
		if (name)
			emit_symbol(d->out, name);
		else
			emit_unsigned(d->out, i);
		emit_decoration(d->out, BETWEEN("]="));
		emit_hex(d->out, characters.data[i]);
		emit_end(d->out);
	}
	emit_end(d->out);
}
