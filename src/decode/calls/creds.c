#include "generated/creds.h"
#include "decode/memory.h"
#include "decode/values.h"

#define CAPABILITIES_PER_WORD 32

void decode_short_id(struct decoder *d, uint64_t id)
{
	decode_uid(d, id == UINT16_MAX ? UINT32_MAX : id);
}

/* Capabilities are numbered without gaps, so the names end at the first bit that has none. */
static void emit_capability_word(struct decoder *d, uint32_t bits, unsigned first)
{
	const struct constant_table *names = TABLE(d, capability);

	if (!constant_name(names, first + (unsigned)__builtin_ctz(bits))) {
		emit_hex(d->out, bits);
		emit_hint(d->out, described_name(names->unknown));
		return;
	}

	bool in_comment = emit_constant_style(d->out) == CONSTANTS_VERBOSE;
	if (!emit_begin_symbolic(d->out, bits, NUMBER_HEX))
		return;
	if (in_comment)
		emit_begin(d->out, GROUP_FLAGS);
	for (; bits; bits &= bits - 1) {
		const char *name = constant_name(names, first + (unsigned)__builtin_ctz(bits));

		if (!name) {
			emit_hex(d->out, bits);
			break;
		}
		emit_begin_constant_span(d->out);
		emit_begin(d->out, GROUP_WORD);
		emit_decoration(d->out, "1<<");
		emit_symbol(d->out, name);
		emit_end(d->out);
		emit_span(d->out, SPAN_END);
	}
	if (in_comment)
		emit_end(d->out);
	emit_end_symbolic(d->out);
}

static void emit_capability_set(struct decoder *d, const char *name, struct field field,
				struct bytes data)
{
	uint32_t low = (uint32_t)field_value(field, data);
	uint32_t high =
		(uint32_t)field_value(field, slice(data, SIZE(d, capability_data), SIZE_MAX));

	emit_key(d->out, name);
	emit_begin(d->out, GROUP_FLAGS);
	if (low)
		emit_capability_word(d, low, 0);
	if (high)
		emit_capability_word(d, high, CAPABILITIES_PER_WORD);
	if (!low && !high)
		emit_decoration(d->out, "0");
	emit_end(d->out);
}

void decode_capability_sets(struct decoder *d, remote_ptr address, uint64_t header_address)
{
	struct fetched header;
	struct fetched data;

	if (!fetch_bytes(d, header_address, SIZE(d, capability_header), &header)) {
		emit_unread(d->out, address);
		return;
	}

	uint64_t version = FIELD(d, header.bytes, capability_header, version);
	bool has_two_words = version == K__LINUX_CAPABILITY_VERSION_2 ||
			     version == K__LINUX_CAPABILITY_VERSION_3;
	if (!fetch_or_emit_address(d, address, (has_two_words ? 2 : 1) * SIZE(d, capability_data),
				   &data))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	emit_capability_set(d, "effective", FIELD_OF(d, capability_data, effective), data.bytes);
	emit_capability_set(d, "permitted", FIELD_OF(d, capability_data, permitted), data.bytes);
	emit_capability_set(d, "inheritable", FIELD_OF(d, capability_data, inheritable),
			    data.bytes);
	emit_end(d->out);
}
