#include "generated/security.h"
#include "decode/arrays.h"
#include "decode/buffers.h"

void decode_landlock_ruleset(struct decoder *d, remote_ptr address, uint64_t size)
{
	size_t known = SIZE(d, landlock_ruleset_attr);
	struct fetched attr;

	if (size < OFFSET(d, landlock_ruleset_attr, handled_access_net)) {
		emit_unread(d->out, address);
		return;
	}
	if (!fetch_or_emit_address(d, address, min_u64(size, known), &attr))
		return;
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, landlock_ruleset_attr), attr.bytes);
	if (size > known)
		emit_mark(d->out, MARK_MORE);
	emit_end(d->out);
}

static bool fetch_lsm_header(struct decoder *d, remote_ptr address, uint64_t room,
			     struct fetched *header)
{
	return room >= SIZE(d, lsm_ctx) && fetch_bytes(d, address, SIZE(d, lsm_ctx), header);
}

static void emit_lsm_context(struct decoder *d, remote_ptr address, uint64_t room,
			     struct bytes header)
{
	uint64_t length = min_u64(room, FIELD(d, header, lsm_ctx, len));
	uint64_t context_length = FIELD(d, header, lsm_ctx, ctx_len);

	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, TYPE(d, lsm_ctx), header);
	if (context_length && length > header.length) {
		emit_key(d->out, "ctx");
		decode_buffer(d, address + header.length,
			      min_u64(context_length, length - header.length), STRING_HEX);
	}
	emit_end(d->out);
}

void decode_lsm_context(struct decoder *d, remote_ptr address, uint64_t size)
{
	struct fetched header;

	if (fetch_lsm_header(d, address, size, &header))
		emit_lsm_context(d, address, size, header.bytes);
	else
		emit_unread(d->out, address);
}

static void emit_lsm_context_list(struct decoder *d, remote_ptr address, uint64_t room)
{
	uint64_t limit = d->options->abbreviate ? d->options->string_limit : NO_LIMIT;
	struct fetched header;

	if (!fetch_lsm_header(d, address, room, &header)) {
		emit_unread(d->out, address);
		return;
	}
	if (!limit) {
		emit_symbol(d->out, "...");
		return;
	}
	emit_begin(d->out, GROUP_ARRAY);
	for (uint64_t shown = 0; admit_element(d); shown++) {
		uint64_t length = FIELD(d, header.bytes, lsm_ctx, len);

		if (shown >= limit) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		emit_lsm_context(d, address, room, header.bytes);
		if (length < header.bytes.length || length >= room)
			break;
		address += length;
		room -= length;
		if (!fetch_lsm_header(d, address, room, &header)) {
			emit_fault(d->out, address);
			break;
		}
	}
	emit_end(d->out);
}

/* With LSM_FLAG_SINGLE, the buffer also tells the kernel which module is meant. */
bool decode_lsm_contexts(struct decoder *d)
{
	remote_ptr address = d->call->args[1];
	remote_ptr size_address = d->call->args[2];
	uint64_t *room = &d->saved[0];
	uint64_t *showed_module = &d->saved[1];
	uint64_t filled;

	if (!d->exiting) {
		struct fetched module;

		emit_key(d->out, "ctx");
		if (!fetch_integer(d, size_address, sizeof(uint32_t), room)) {
			emit_unread(d->out, address);
			return true;
		}
		*showed_module = (d->call->args[3] & K_LSM_FLAG_SINGLE) &&
				 fetch_bytes(d, address, SIZE(d, lsm_ctx), &module);
		/* Then the call will fail, and its size need not wait for that. */
		if (!*showed_module && d->call->args[3] & K_LSM_FLAG_SINGLE) {
			keep_value(d, true);
			emit_unread(d->out, address);
			return true;
		}
		if (*showed_module)
			decode_in_place(d, TYPE(d, lsm_ctx),
					FIELD_BYTES(d, module.bytes, lsm_ctx, id));
		else
			emit_mark(d->out, MARK_ANNOUNCED);
		return false;
	}
	if (*showed_module)
		emit_mark(d->out, MARK_CHANGED);
	else
		emit_key(d->out, "ctx");
	if (call_succeeded(d) && fetch_integer(d, size_address, sizeof(uint32_t), &filled))
		emit_lsm_context_list(d, address, min_u64(*room, filled));
	else
		emit_unread(d->out, address);
	return true;
}
