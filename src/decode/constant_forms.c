#include "decode/constant_forms.h"

#include "abi/names.h"

void emit_constant_as(struct decoder *d, enum constant_style style,
		      const struct constant_table *table, uint64_t value)
{
	enum constant_style chosen = d->out->constants;

	d->out->constants = style;
	emit_constant(d->out, table, value);
	d->out->constants = chosen;
}

void emit_commented_constant(struct decoder *d, const struct constant_table *table, uint64_t value)
{
	bool is_raw = emit_constant_style(d->out) == CONSTANTS_RAW;

	emit_constant_as(d, is_raw ? CONSTANTS_RAW : CONSTANTS_VERBOSE, table, value);
}

static bool has_name(const struct constant_table *table, uint64_t value)
{
	if (!table->is_flags)
		return constant_name(table, value);
	for (uint32_t i = 0; i < table->count; i++) {
		const struct constant *flag = &described_constants[table->first + i];

		if (flag->kind == CONSTANT_FIELD ||
		    (flag->value ? (value & flag->value) == flag->value : !value))
			return true;
	}
	return false;
}

void emit_result_names(struct decoder *d, const char *key, const struct constant_table *table)
{
	uint64_t result = (uint64_t)d->call->result;
	bool is_hidden = table->is_flags && emit_constant_style(d->out) == CONSTANTS_RAW;

	if (is_hidden || !has_name(table, result))
		return;
	emit_unlabeled_key(d->out, key);
	emit_constant_as(d, CONSTANTS_NAMED, table, result);
}

void decode_value_or_error(struct decoder *d, uint64_t value)
{
	const char *error = (int64_t)value < 0 ? errno_name(-value) : NULL;

	if (!error) {
		emit_signed(d->out, (int64_t)value);
	} else if (emit_begin_symbolic(d->out, value, NUMBER_SIGNED)) {
		emit_begin(d->out, GROUP_WORD);
		emit_decoration(d->out, "-");
		emit_symbol(d->out, error);
		emit_end(d->out);
		emit_end_symbolic(d->out);
	}
}
