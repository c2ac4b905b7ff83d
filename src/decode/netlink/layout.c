#include "decode/netlink/layout.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/walk.h"
#include "generated/netlink.h"

/* A kind's name is shorter than this, and its constant has this in front. */
#define KIND_SIZE 16
#define KIND_PREFIX "KIND_"

struct span span_after(struct span span, uint64_t size)
{
	uint64_t aligned = (size + K_NLA_ALIGNTO - 1) & -(uint64_t)K_NLA_ALIGNTO;
	uint64_t step = aligned < size ? span.length : min_u64(span.length, aligned);

	return (struct span){span.address + step, span.length - step};
}

static void decode_hex(struct decoder *d, struct span span)
{
	decode_buffer(d, span.address, span.length, STRING_HEX);
}

static void decode_record(struct decoder *d, struct record_list *list, struct bytes header,
			  struct span record)
{
	struct span payload = span_after(record, list->header_size);

	if (payload.length)
		emit_begin(d->out, GROUP_ARRAY);
	list->decode(d, list, header, payload);
	if (payload.length)
		emit_end(d->out);
}

void decode_records(struct decoder *d, struct record_list *list, struct span records)
{
	bool is_cut = d->options->abbreviate && !list->is_never_cut;
	bool is_array = false;
	uint8_t room[sizeof(uint32_t[4])];
	struct bytes header = {room, min_u64(list->header_size, sizeof room)};

	for (uint64_t count = 0; !count || records.length; count++) {
		if (is_cut && !d->options->string_limit) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		if (records.length < header.length) {
			decode_hex(d, records);
			break;
		}
		if (!fetch(d, records.address, room, header.length)) {
			(is_array ? emit_fault : emit_unread)(d->out, records.address);
			break;
		}
		if (is_cut && count == d->options->string_limit) {
			emit_mark(d->out, MARK_MORE);
			break;
		}
		if (!admit_element(d))
			break;

		uint64_t length = storage_load(list->length_storage, header, 0);
		struct span record = {records.address, min_u64(length, records.length)};

		records = span_after(records, length < header.length ? records.length : length);
		if (!is_array && records.length) {
			emit_begin(d->out, GROUP_ARRAY);
			is_array = true;
		}
		decode_record(d, list, header, record);
	}
	if (is_array)
		emit_end(d->out);
}

/* A layout's first item names the types. */
static const struct item *type_item(const struct type *layout)
{
	return &described_items[layout->first];
}

static void emit_attribute_type(struct decoder *d, const struct type *layout, uint64_t type)
{
	static const uint16_t flags[] = {K_NLA_F_NESTED, K_NLA_F_NET_BYTEORDER};

	emit_begin(d->out, GROUP_FLAGS);
	for (size_t i = 0; i < ARRAY_LENGTH(flags); i++)
		if (type & flags[i])
			emit_constant(d->out, TABLE(d, nla_flag), flags[i]);
	decode_scalar(d, &described_types[type_item(layout)->type], type & K_NLA_TYPE_MASK);
	emit_end(d->out);
}

static void decode_attribute(struct decoder *d, struct record_list *list, struct bytes header,
			     struct span payload)
{
	uint64_t type = FIELD(d, header, nlattr, nla_type);

	emit_begin(d->out, GROUP_STRUCT);
	emit_key(d->out, "nla_len");
	emit_unsigned(d->out, FIELD(d, header, nlattr, nla_len));
	emit_key(d->out, "nla_type");
	emit_attribute_type(d, list->layout, type);
	emit_end(d->out);
	decode_payload(d, list->layout, type & K_NLA_TYPE_MASK, &list->context, payload);
}

void decode_attributes(struct decoder *d, const struct type *layout, struct netlink_context context,
		       struct span attributes)
{
	struct record_list list = {
		.header_size = SIZE(d, nlattr),
		.length_storage = FIELD_OF(d, nlattr, nla_len).storage,
		.decode = decode_attribute,
		.layout = layout,
		.context = context,
	};

	if (!enter_nested(d))
		return;
	decode_records(d, &list, attributes);
	leave_nested(d);
}

/* Unless ENDS_AT_NUL, only a NUL in the last byte shown ends it. */
static void decode_attribute_string(struct decoder *d, struct span text, bool ends_at_nul)
{
	uint64_t shown = min_u64(text.length, d->options->string_limit);
	uint64_t read = min_u64(text.length, shown + 1);

	d->walk.text.length = 0;

	uint8_t *data = (uint8_t *)buffer_reserve(&d->walk.text, read);
	if (!fetch(d, text.address, data, read))
		emit_unread(d->out, text.address);
	else if (ends_at_nul && memchr(data, 0, read))
		emit_string(d->out, before_nul((struct bytes){data, read}), 0);
	else if (shown && !data[shown - 1])
		emit_string(d->out, (struct bytes){data, shown - 1}, 0);
	else
		emit_string(d->out, (struct bytes){data, shown}, STRING_CUT);
}

/* Returns the netlink_kind that the text names. */
static uint8_t decode_kind(struct decoder *d, struct span text, bool ends_at_nul)
{
	const struct constant_table *kinds = TABLE(d, netlink_kind);
	char name[KIND_SIZE + sizeof KIND_PREFIX - 1] = KIND_PREFIX;

	decode_attribute_string(d, text, ends_at_nul);
	if (text.length >= KIND_SIZE ||
	    !fetch(d, text.address, name + strlen(KIND_PREFIX), text.length))
		return K_UNKNOWN_KIND;
	for (uint32_t kind = 0; kind < kinds->count; kind++)
		if (!strcmp(name, constant_name(kinds, kind)))
			return (uint8_t)kind;
	return K_UNKNOWN_KIND;
}

struct payload_walk {
	uint16_t type;
	struct netlink_context *context;
	struct span rest;
	bool has_parts;
};

/* What can be told of a message header that is too short or unreadable: its family. */
static void decode_partial_header(struct decoder *d, const struct payload_walk *walk,
				  const struct type *type)
{
	emit_begin(d->out, GROUP_STRUCT);
	decode_fields(d, type, (struct bytes){&walk->context->family, 1});
	if (walk->rest.length < type->size)
		emit_mark(d->out, MARK_MORE);
	else
		emit_unread(d->out, walk->rest.address + 1);
	emit_end(d->out);
}

/* Returns false if nothing can follow it. */
static bool decode_fixed_part(struct decoder *d, struct payload_walk *walk, const struct item *item)
{
	const struct type *type = &described_types[item->type];
	struct span part = walk->rest;
	bool is_short = part.length < type->size && !(type->kind == TYPE_STRUCT && item->condition);
	struct fetched fetched;

	if (is_short || !fetch_bytes(d, part.address, min_u64(part.length, type->size), &fetched)) {
		if (item->flags & ITEM_LEADS_WITH_FAMILY)
			decode_partial_header(d, walk, type);
		else if (is_short)
			decode_buffer(d, part.address, part.length,
				      item->flags & ITEM_TEXT_IF_SHORT ? 0 : STRING_HEX);
		else
			emit_unread(d->out, part.address);
		return !is_short && item->flags & ITEM_ALWAYS;
	}
	if (type->kind == TYPE_STRUCT)
		walk_struct(d, &(struct scope){fetched.bytes, part.address, part.length}, type);
	else
		decode_in_place(d, type, fetched.bytes);
	walk->context->lead = (uint8_t)storage_load(sizeof(uint8_t), fetched.bytes, 0);
	return true;
}

static void decode_elements(struct decoder *d, const struct type *element, struct span span)
{
	struct array array;

	if (span.length < element->size) {
		decode_hex(d, span);
		return;
	}
	array_at(d, &array, span.address, span.length / element->size, element->size);
	while (array_next(d, &array))
		decode_in_place(d, element, array.element.bytes);
}

static void decode_rest_by_hook(struct decoder *d, const struct type *type, struct span span)
{
	struct fetched fetched;

	if (fetch_or_emit_address(d, span.address, min_u64(span.length, sizeof fetched.room),
				  &fetched))
		decode_in_place(d, type, fetched.bytes);
}

static void decode_part(struct decoder *d, struct payload_walk *walk, const struct scope *scope,
			const struct item *item)
{
	const struct type *type = &described_types[item->type];
	struct span rest = walk->rest;
	uint64_t used = rest.length;

	if (type->is_attributes)
		decode_attributes(d, type, *walk->context, rest);
	else if (type->kind == TYPE_POINTER)
		walk_pointee(d, scope, type, rest.address, PASS_ONLY);
	else if (type->size)
		used = decode_fixed_part(d, walk, item) ? type->size : used;
	else if (type->kind == TYPE_ARRAY)
		decode_elements(d, &described_types[type->target], rest);
	else if (type->kind == TYPE_BYTES_HOOK)
		decode_rest_by_hook(d, type, rest);
	else if (item->flags & ITEM_SETS_KIND)
		walk->context->kind = decode_kind(d, rest, !(item->flags & ITEM_UNTERMINATED));
	else if (item->flags & ITEM_SETS_SLAVE_KIND)
		walk->context->slave_kind = decode_kind(d, rest, true);
	else if (type->kind == TYPE_CHARS)
		decode_attribute_string(d, rest, false);
	else
		decode_hex(d, rest);
	walk->rest = span_after(rest, used);
	walk->has_parts = true;
}

static void decode_parts(struct decoder *d, struct payload_walk *walk, uint32_t first,
			 uint32_t count)
{
	for (const struct item *item = described_items + first; count && walk->rest.length;
	     item++, count--) {
		const struct type *type = &described_types[item->type];
		const struct netlink_context *in = walk->context;
		/* The items that a layout begins with, for its expressions to read. */
		const uint8_t known[] = {(uint8_t)walk->type,
					 (uint8_t)(walk->type >> 8),
					 in->family,
					 in->lead,
					 in->kind,
					 in->slave_kind};
		const struct scope scope = {{known, sizeof known}, 0, walk->rest.length};

		if (!item_applies(d, &scope, item))
			continue;
		if (type->kind != TYPE_SWITCH) {
			decode_part(d, walk, &scope, item);
			continue;
		}

		const struct signature *chosen = select_case(d, &scope, type);
		if (chosen)
			decode_parts(d, walk, chosen->first, chosen->count);
	}
}

void decode_payload(struct decoder *d, const struct type *layout, uint16_t type,
		    struct netlink_context *context, struct span payload)
{
	struct payload_walk walk = {.type = type, .context = context, .rest = payload};

	decode_parts(d, &walk, layout->first + 1, layout->count - 1);
	if (payload.length && !walk.has_parts)
		decode_hex(d, payload);
}
