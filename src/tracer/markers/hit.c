#include "tracer/markers/hit.h"

#include "arch/registers.h"

struct reading {
	const struct patch_site *site;
	pid_t tid;
	struct source *memory;
	struct registers registers;
	struct unwind_registers numbered;
};

static uint64_t low_bytes(uint64_t value, unsigned size)
{
	return size < sizeof value ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

static uint64_t extend_sign(uint64_t value, unsigned size)
{
	uint64_t sign = low_bytes(UINT64_MAX, size) / 2 + 1;

	return (low_bytes(value, size) ^ sign) - sign;
}

static uint64_t register_value(const struct reading *reading, struct sdt_register which)
{
	return low_bytes(reading->numbered.value[which.number] >> which.shift, which.size);
}

static uint64_t displacement_of(const struct reading *reading, const struct sdt_operand *operand)
{
	uint64_t bias = reading->site->address - reading->site->marker->address;

	return operand->displacement + (operand->moves_with_file ? bias : 0);
}

static remote_ptr address_of(const struct reading *reading, const struct sdt_operand *operand)
{
	remote_ptr address = displacement_of(reading, operand) +
			     register_value(reading, operand->base) +
			     register_value(reading, operand->index) * operand->scale;

	address += arch_host()->segment_base(&reading->registers, operand->segment);
	return low_bytes(address, reading->site->marker->word_size);
}

static bool fetch(const struct reading *reading, const struct sdt_operand *operand, uint64_t *bits)
{
	switch (operand->place) {
	case SDT_CONSTANT:
		*bits = displacement_of(reading, operand);
		return true;
	case SDT_REGISTER:
		*bits = register_value(reading, operand->base);
		if (operand->is_signed)
			*bits = extend_sign(*bits, operand->base.size);
		return true;
	case SDT_VECTOR:
		return arch_host()->get_vector(reading->tid, operand->base.number, bits) == 0;
	case SDT_MEMORY:
		return reading->memory->read(reading->memory, address_of(reading, operand), bits,
					     operand->size) == operand->size;
	default:
		return false;
	}
}

static struct marker_value as_float(uint64_t bits, unsigned size)
{
	float narrow;

	if (size == sizeof narrow) {
		memcpy(&narrow, &bits, sizeof narrow);
		memcpy(&bits, &(double){narrow}, sizeof bits);
	}
	return (struct marker_value){size < sizeof narrow ? MARKER_UNAVAILABLE : MARKER_FLOAT,
				     bits};
}

static struct marker_value read_value(const struct reading *reading,
				      const struct sdt_operand *operand, enum marker_type type)
{
	static const enum marker_value_kind unsigned_kinds[] = {
		[MARKER_AS_NOTED] = MARKER_UNSIGNED, [MARKER_AS_UINT] = MARKER_UNSIGNED,
		[MARKER_AS_HEX] = MARKER_HEX,        [MARKER_AS_POINTER] = MARKER_POINTER,
		[MARKER_AS_STRING] = MARKER_STRING,
	};
	uint64_t bits = 0;

	if (!fetch(reading, operand, &bits))
		return (struct marker_value){MARKER_UNAVAILABLE, 0};
	if (type == MARKER_AS_FLOAT || (type == MARKER_AS_NOTED && operand->is_float))
		return as_float(bits, operand->size);
	if (type == MARKER_AS_INT || (type == MARKER_AS_NOTED && operand->is_signed))
		return (struct marker_value){MARKER_SIGNED, extend_sign(bits, operand->size)};
	return (struct marker_value){unsigned_kinds[type], low_bytes(bits, operand->size)};
}

void marker_hit_show(struct tasks *tasks, struct task *task, const struct stop *stop,
		     const struct patch_site *site)
{
	const struct sdt_marker *marker = site->marker;
	struct event event = task_event(tasks, task, stop, EVENT_MARKER);
	struct marker_hit hit = {.name = marker->name, .count = marker->operand_count};
	struct reading reading = {.site = site, .tid = task->tid, .memory = event.source};

	if (hit.count || tasks->options->stacks) {
		if (arch_get_registers(task->tid, &reading.registers) < 0)
			return;
		arch_unwind_registers(&reading.registers, &reading.numbered);
	}
	for (size_t i = 0; i < hit.count; i++)
		hit.values[i] = read_value(&reading, &marker->operands[i], marker->types[i]);

	/* The thread is past the breakpoint, perhaps on another line or in another function. */
	reading.numbered.value[reading.numbered.ip] = site->address;
	tasks->source.stack_start = &reading.numbered;
	event.instruction_pointer = site->address;
	event.marker = &hit;
	publish(tasks->publisher, &event);
	tasks->source.stack_start = NULL;
}
