/* The buffers of keyctl. */
#include "generated/keys.h"

#include "decode/arrays.h"
#include "decode/buffers.h"

/* Text whose length counts its NUL, unless the buffer was too short for that. */
void decode_key_text(struct decoder *d, remote_ptr address, uint64_t length)
{
	decode_buffer(d, address, length, STRING_SOFT_NUL);
}

void decode_keyctl_capabilities(struct decoder *d, remote_ptr address, uint64_t length)
{
	struct array array;

	for (array_at(d, &array, address, length, 1); array_next(d, &array);) {
		uint8_t bits = array.element.bytes.data[0];

		if (array.taken == 1)
			emit_constant(d->out, TABLE(d, keyctl_capabilities0), bits);
		else if (array.taken == 2)
			emit_constant(d->out, TABLE(d, keyctl_capabilities1), bits);
		else
			emit_hex(d->out, bits);
	}
}

/* The last two arguments of a public-key operation, whose lengths are in its parameters. */
bool decode_pkey_buffers(struct decoder *d)
{
	const uint64_t *args = d->call->args;
	uint64_t *second_length = &d->saved[0];
	struct fetched params;

	if (d->exiting) {
		emit_key(d->out, "out");
		if (call_succeeded(d))
			decode_buffer(d, args[4], *second_length, 0);
		else
			emit_unread(d->out, args[4]);
		return true;
	}

	emit_key(d->out, "in");
	if (!fetch_bytes(d, args[1], SIZE(d, keyctl_pkey_params), &params)) {
		emit_unread(d->out, args[3]);
		emit_key(d->out, "in2");
		emit_unread(d->out, args[4]);
		return true;
	}
	decode_buffer(d, args[3], FIELD(d, params.bytes, keyctl_pkey_params, in_len), 0);
	*second_length = FIELD(d, params.bytes, keyctl_pkey_params, out_len);
	if ((uint32_t)args[0] != K_KEYCTL_PKEY_VERIFY)
		return false;
	emit_key(d->out, "in2");
	decode_buffer(d, args[4], *second_length, 0);
	return true;
}

void decode_key_derivation(struct decoder *d, remote_ptr address)
{
	struct fetched parameters;

	if (fetch_regardless(d, address, SIZE(d, keyctl_kdf_params), &parameters))
		decode_in_place(d, TYPE(d, keyctl_kdf_params), parameters.bytes);
	else
		emit_unread(d->out, address);
}
