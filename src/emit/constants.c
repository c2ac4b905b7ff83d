#include "emit/constants.h"

#include "abi/storage.h"

static bool enter_symbolic(struct emitter *out)
{
	enum constant_style style = emit_constant_style(out);

	if (style == CONSTANTS_RAW)
		return false;
	if (style == CONSTANTS_VERBOSE)
		emit_begin(out, GROUP_HINT);
	out->symbolic_depth++;
	return true;
}

bool emit_begin_symbolic(struct emitter *out, uint64_t raw, enum number_style style)
{
	if (emit_constant_style(out) != CONSTANTS_NAMED)
		emit_number(out, raw, style);
	return enter_symbolic(out);
}

bool emit_begin_symbolic_bytes(struct emitter *out, struct bytes raw)
{
	if (emit_constant_style(out) != CONSTANTS_NAMED)
		emit_string(out, raw, STRING_HEX);
	return enter_symbolic(out);
}

void emit_end_symbolic(struct emitter *out)
{
	out->symbolic_depth--;
	if (emit_constant_style(out) == CONSTANTS_VERBOSE)
		emit_end(out);
}

void emit_hint(struct emitter *out, const char *hint)
{
	if (!hint || emit_constant_style(out) == CONSTANTS_RAW)
		return;
	emit_begin(out, GROUP_HINT);
	emit_decoration(out, hint);
	emit_end(out);
}

/* What -X verbose puts into a comment keeps the comment's colour, unless it is part of more. */
static bool names_have_color(const struct emitter *out)
{
	return out->constants != CONSTANTS_VERBOSE || out->symbolic_depth > 1;
}

void emit_name(struct emitter *out, const char *name)
{
	out->operations->symbol(out, name, names_have_color(out));
}

void emit_begin_constant_span(struct emitter *out)
{
	emit_span(out, names_have_color(out) ? SPAN_CONSTANT : SPAN_PLAIN);
}

void emit_named(struct emitter *out, uint64_t value, enum number_style style, const char *name)
{
	if (!name) {
		/* As a word, so that JSON has a string here either way. */
		emit_begin(out, GROUP_WORD);
		emit_number(out, value, style);
		emit_end(out);
	} else if (emit_begin_symbolic(out, value, style)) {
		emit_name(out, name);
		emit_end_symbolic(out);
	}
}

void emit_plainly_named(struct emitter *out, uint64_t value, enum number_style style,
			const char *name)
{
	if (!name) {
		emit_named(out, value, style, NULL);
	} else if (emit_begin_symbolic(out, value, style)) {
		emit_symbol(out, name);
		emit_end_symbolic(out);
	}
}

static const char *unknown_hint(const struct constant_table *table)
{
	return table->unknown ? described_name(table->unknown) : NULL;
}

static void emit_enum(struct emitter *out, const struct constant_table *table, uint64_t value)
{
	const char *name = constant_name(table, value);

	if (table->style == NUMBER_SIGNED && value == storage_truncate(table->storage, value))
		value = storage_convert(table->storage, value);
	emit_named(out, value, table->style, name);
	if (!name)
		emit_hint(out, unknown_hint(table));
}

static bool is_field(const struct constant *constant)
{
	return constant->kind == CONSTANT_FIELD || constant->kind == CONSTANT_NONZERO_FIELD;
}

/* Whether CONSTANT is shown for VALUE, of which the bits in REST have no name yet. */
static bool is_shown(const struct constant *constant, uint64_t value, uint64_t rest)
{
	if (constant->kind == CONSTANT_PLAIN)
		return constant->value ? (rest & constant->value) == constant->value : !value;
	return constant->kind == CONSTANT_FIELD || (rest & constant->value);
}

static void emit_shifted(struct emitter *out, const struct constant *shift, uint64_t value)
{
	unsigned distance = (unsigned)__builtin_ctzll(shift->value);

	emit_begin(out, GROUP_WORD);
	emit_unsigned(out, (value & shift->value) >> distance);
	emit_decoration(out, "<<");
	emit_named(out, distance, NUMBER_UNSIGNED, described_name(shift->name));
	emit_end(out);
}

/* A stretch of a table of flags. */
struct flag_range {
	const struct constant_table *table;
	const struct constant *first;
	const struct constant *end;
};

static bool has_names(struct flag_range range, uint64_t value)
{
	for (const struct constant *constant = range.first; constant < range.end; constant++)
		if (is_shown(constant, value, value))
			return true;
	return false;
}

/* Names and fields in the table's order, then unknown bits, then shifted numbers. */
static void emit_flag_names(struct emitter *out, struct flag_range range, uint64_t value)
{
	uint64_t rest = value;
	bool has_shifts = false;

	for (const struct constant *constant = range.first; constant < range.end; constant++) {
		if (!is_shown(constant, value, rest))
			continue;
		if (constant->kind == CONSTANT_PLAIN)
			emit_name(out, described_name(constant->name));
		else if (is_field(constant))
			emit_enum(out, &described_tables[constant->table], rest & constant->value);
		else
			has_shifts = true;
		rest &= ~constant->value;
	}
	if (rest)
		emit_number(out, rest, range.table->style);
	for (const struct constant *shift = range.first; has_shifts && shift < range.end; shift++)
		if (shift->kind == CONSTANT_SHIFT && (value & shift->value))
			emit_shifted(out, shift, value);
}

/* Emits elements of a GROUP_FLAGS that is open. */
static void emit_flag_range(struct emitter *out, struct flag_range range, uint64_t value)
{
	if (!has_names(range, value)) {
		if (!value) {
			emit_decoration(out, "0");
			return;
		}
		emit_number(out, value, range.table->style);
		emit_hint(out, unknown_hint(range.table));
		return;
	}

	bool in_comment = emit_constant_style(out) == CONSTANTS_VERBOSE;
	if (!emit_begin_symbolic(out, value, range.table->style))
		return;
	if (in_comment)
		emit_begin(out, GROUP_FLAGS);
	/* strace colours the flags that follow a field even in a comment. */
	out->symbolic_depth += is_field(range.first) && !range.table->is_one_span;
	if (range.table->is_one_span)
		emit_begin_constant_span(out);
	emit_flag_names(out, range, value);
	if (range.table->is_one_span)
		emit_span(out, SPAN_END);
	out->symbolic_depth -= is_field(range.first) && !range.table->is_one_span;
	if (in_comment)
		emit_end(out);
	emit_end_symbolic(out);
}

static void emit_parts(struct emitter *out, const struct constant *first,
		       const struct constant *end, uint64_t value)
{
	for (const struct constant *part = first; part < end; part++) {
		if (!is_shown(part, value, value))
			continue;
		if (is_field(part))
			emit_enum(out, &described_tables[part->table], value & part->value);
		else
			emit_shifted(out, part, value);
	}
}

/* The fields before the plain flags, those flags, and the fields after them, each on its own. */
static void emit_split_flags(struct emitter *out, struct flag_range whole, uint64_t value)
{
	struct flag_range plain = whole;
	uint64_t bits = value;

	while (plain.first < plain.end && plain.first->kind != CONSTANT_PLAIN)
		bits &= ~plain.first++->value;
	while (plain.first < plain.end && plain.end[-1].kind != CONSTANT_PLAIN)
		bits &= ~(--plain.end)->value;

	emit_parts(out, whole.first, plain.first, value);
	if (bits || !has_names(whole, value) || (!value && has_names(plain, 0)))
		emit_flag_range(out, plain, bits);
	emit_parts(out, plain.end, whole.end, value);
}

void emit_constant(struct emitter *out, const struct constant_table *table, uint64_t value)
{
	/* A negative value is looked up as the table stores it. */
	if (value == storage_convert(table->storage, value))
		value = storage_truncate(table->storage, value);
	if (!table->is_flags) {
		emit_enum(out, table, value);
		return;
	}

	const struct constant *first = described_constants + table->first;
	struct flag_range whole = {table, first, first + table->count};

	emit_begin(out, GROUP_FLAGS);
	if (table->split)
		emit_split_flags(out, whole, value);
	else
		emit_flag_range(out, whole, value);
	emit_end(out);
}
