#include "decode/arrays.h"
#include "emit/color.h"

bool is_all_zero(struct bytes bytes)
{
	for (size_t i = 0; i < bytes.length; i++)
		if (bytes.data[i])
			return false;
	return true;
}

void array_at(const struct decoder *d, struct array *array, remote_ptr address, uint64_t count,
	      size_t element_size)
{
	/* strace looks at the count's lower half only. */
	bool is_cut = d->options->abbreviate && (uint32_t)count > d->options->string_limit;

	array->address = address;
	array->local = NULL;
	array->count = count;
	array->element_size = element_size;
	array->limit = is_cut ? d->options->string_limit : UINT64_MAX;
	array->ends_at_zero = false;
	array->taken = 0;
	array->has_fault = false;
}

void array_in(const struct decoder *d, struct array *array, struct bytes bytes, size_t element_size)
{
	array_at(d, array, 0, bytes.length / element_size, element_size);
	array->local = bytes.data;
}

bool admit_element(struct decoder *d)
{
	if (!d->walk.elements_left) {
		emit_mark(d->out, MARK_MORE);
		return false;
	}
	d->walk.elements_left--;
	return true;
}

static bool fetch_element(struct decoder *d, struct array *array)
{
	size_t offset = array->taken * array->element_size;

	if (!array->local)
		return fetch_bytes(d, array->address + offset, array->element_size,
				   &array->element);
	array->element.bytes = (struct bytes){array->local + offset, array->element_size};
	return true;
}

/* Emits the opening bracket, or else the address. */
static bool begin_array(struct decoder *d, struct array *array)
{
	uint64_t size;
	bool wraps = !array->ends_at_zero &&
		     (__builtin_mul_overflow(array->count, array->element_size, &size) ||
		      size > UINT64_MAX - array->address);

	if ((!array->address && !array->local) || wraps ||
	    (array->count && !fetch_element(d, array))) {
		emit_unread(d->out, array->address);
		array->has_fault = true;
		return false;
	}
	emit_begin(d->out, GROUP_ARRAY);
	return true;
}

static bool take_element(struct decoder *d, struct array *array)
{
	if (array->taken == array->count)
		return false;
	if (array->taken && !fetch_element(d, array)) {
		emit_fault(d->out, array->address + array->taken * array->element_size);
		array->has_fault = true;
		return false;
	}
	if (array->ends_at_zero && is_all_zero(array->element.bytes))
		return false;
	if (array->taken >= array->limit) {
		emit_mark(d->out, MARK_MORE);
		return false;
	}
	array->taken++;
	return admit_element(d);
}

bool array_next(struct decoder *d, struct array *array)
{
	if (!array->taken && !begin_array(d, array))
		return false;
	if (take_element(d, array))
		return true;
	emit_end(d->out);
	return false;
}

void emit_named_element(struct decoder *d, const struct constant_table *names, uint64_t index,
			uint64_t value, enum number_style style)
{
	emit_begin_spelled(d->out, value, style);
	emit_decoration(d->out, BETWEEN("["));
	emit_constant(d->out, names, index);
	emit_decoration(d->out, BETWEEN("]="));
	emit_number(d->out, value, style);
	emit_end(d->out);
}
