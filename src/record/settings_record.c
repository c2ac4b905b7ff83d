#include "record/settings_record.h"

#include "base/memory.h"

#define FLAG(name) offsetof(struct recording_settings, name)

/* From bit 0 up. Only append. */
static const size_t flag_offsets[] = {
	FLAG(follows_forks),     FLAG(has_command),        FLAG(is_snapshot),
	FLAG(has_stacks),        FLAG(has_new_namespaces), FLAG(has_locks),
	FLAG(has_schedules),     FLAG(has_minor_faults),   FLAG(has_major_faults),
	FLAG(has_samples),       FLAG(filtered_by_file),   FLAG(has_dumps),
	FLAG(omits_environment), FLAG(has_operations),     FLAG(is_narrowed),
	FLAG(has_more),
};

static void put_list(struct records *record, const struct text_list *list)
{
	size_t count = min_u64(list->count, RECORDING_MAX_LIST);

	wire_put(record, count);
	for (size_t i = 0; i < count; i++)
		wire_put_string(record, list->items[i]);
}

void settings_record_put(struct records *record, const struct recording_settings *settings)
{
	uint64_t flags = 0;

	for (size_t i = 0; i < ARRAY_LENGTH(flag_offsets); i++)
		flags |= (uint64_t)((const bool *)settings)[flag_offsets[i]] << i;
	wire_put(record, RECORD_SETTINGS);
	wire_put(record, flags);
	wire_put(record, settings->process_count);
	wire_put(record, settings->string_limit);
	wire_put(record, settings->stack_detail);
	wire_put(record, settings->fd_details);
	wire_put(record, settings->pid_details);
	wire_put(record, settings->omitted_signals);
	wire_put(record, settings->omitted_statuses);
	wire_put(record, settings->omitted_locks);
	wire_put_bytes(record, settings->omitted_errors, sizeof settings->omitted_errors);
	wire_put(record, settings->min_wall_ns);
	wire_put(record, ABI_COUNT);
	for (enum abi abi = 0; abi < ABI_COUNT; abi++)
		wire_put_bytes(record, settings->omitted_calls[abi],
			       sizeof settings->omitted_calls[abi]);
	wire_put_string(record, settings->directory ? settings->directory : "");
	put_list(record, &settings->markers);
	put_list(record, &settings->paths);
	put_list(record, &settings->globs);
	put_list(record, &settings->links);
	put_list(record, &settings->targets);
	wire_put(record, settings->native_abi);
	records_end(record);
}

static void get_list(struct wire *wire, struct text_list *list)
{
	list->count = wire_get_up_to(wire, RECORDING_MAX_LIST);
	list->items = xcalloc(list->count + 1, sizeof(char *));
	for (size_t i = 0; i < list->count; i++)
		list->items[i] = wire_get_string(wire);
}

static void get_bit_set(struct wire *wire, uint8_t *set, size_t size)
{
	struct bytes bits = wire_get_bytes(wire);

	if (bits.length)
		memcpy(set, bits.data, min_u64(bits.length, size));
}

static void get_omitted_calls(struct wire *wire, struct recording_settings *settings)
{
	uint64_t count = wire_get_up_to(wire, ABI_COUNT);

	for (uint64_t abi = 0; abi < count; abi++)
		get_bit_set(wire, settings->omitted_calls[abi],
			    sizeof settings->omitted_calls[abi]);
}

void settings_record_get(struct wire *wire, struct recording_settings *settings)
{
	*settings = (struct recording_settings){.native_abi = ABI_X86_64};
	if (!wire_enter_record(wire) || wire_get(wire) != RECORD_SETTINGS) {
		wire_fail(wire, "the settings are missing");
		return;
	}

	uint64_t flags = wire_get_bits(wire, (UINT64_C(1) << ARRAY_LENGTH(flag_offsets)) - 1);
	for (size_t i = 0; i < ARRAY_LENGTH(flag_offsets); i++)
		((bool *)settings)[flag_offsets[i]] = flags >> i & 1;
	settings->process_count = (uint32_t)wire_get_up_to(wire, UINT32_MAX);
	settings->string_limit = (uint32_t)wire_get_up_to(wire, INT32_MAX);
	settings->stack_detail = (enum stack_detail)wire_get_up_to(wire, STACK_INLINE);
	settings->fd_details = (unsigned)wire_get_up_to(wire, UINT32_MAX);
	settings->pid_details = (unsigned)wire_get_up_to(wire, UINT32_MAX);
	settings->omitted_signals = wire_get(wire);
	settings->omitted_statuses = (unsigned)wire_get_up_to(wire, UINT32_MAX);
	settings->omitted_locks = (unsigned)wire_get_up_to(wire, UINT32_MAX);
	get_bit_set(wire, settings->omitted_errors, sizeof settings->omitted_errors);
	settings->min_wall_ns = wire_get(wire);
	get_omitted_calls(wire, settings);
	settings->directory = wire_get_string(wire);
	get_list(wire, &settings->markers);
	get_list(wire, &settings->paths);
	get_list(wire, &settings->globs);
	get_list(wire, &settings->links);
	get_list(wire, &settings->targets);
	if (settings->links.count != settings->targets.count)
		wire_fail(wire, "a link lacks its target");
	if (wire->has_lengths)
		settings->native_abi = (enum abi)wire_get_up_to(wire, ABI_COUNT - 1);
	wire_leave_record(wire);
}

static void release_list(struct text_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		free((char *)list->items[i]);
	free(list->items);
}

void settings_record_release(struct recording_settings *settings)
{
	free((char *)settings->directory);
	release_list(&settings->markers);
	release_list(&settings->paths);
	release_list(&settings->globs);
	release_list(&settings->links);
	release_list(&settings->targets);
}
