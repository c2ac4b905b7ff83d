/* Decodes one scripted call, or a signal, as text and as JSON. */
#include "abi/names.h"
#include "abi/storage.h"
#include "decode/decoder.h"
#include "emit/json.h"
#include "emit/text.h"
#include "hostile_source.h"

#include <assert.h>
#include <stdlib.h>

/* Far more than the little memory that a hostile source has can account for. */
#define OUTPUT_LIMIT (32 << 20)

/* The 32 bits of a scripted call's options. */
struct choices {
	unsigned netlink_family : 5;
	unsigned is_netlink : 1;
	unsigned has_stream : 1;
	unsigned abbreviate : 1;
	unsigned string_limit : 2;
	unsigned constants : 2;
	unsigned strings : 2;
	unsigned argument_names : 1;
	unsigned has_details : 1;
	unsigned rarity : 4;
};

/* Each is one of 16, since it keeps most of a decoder from being reached. */
enum rarity {
	RARE_OPAQUE = 1,
	RARE_RAW,
	RARE_NO_RETURN,
	RARE_GARBLED_FACTS,
	RARE_SHIFTED_MEMORY
};

static const struct emitter_operations *real_operations;
static int open_groups;

static void counted_begin(struct emitter *out, enum group group, const char *label)
{
	open_groups++;
	real_operations->begin(out, group, label);
}

static void counted_end(struct emitter *out)
{
	open_groups--;
	assert(open_groups >= 0);
	real_operations->end(out);
}

static void counted_reset(struct emitter *out, bool tidy)
{
	/* The exit leaves the arguments for this to close. */
	open_groups -= tidy;
	real_operations->reset(out, tidy);
}

/* Emitters forgive a group that is left open, but it is a fault of the decoder. */
static struct emitter *counting_groups(struct emitter *out)
{
	static struct emitter_operations operations;

	real_operations = out->operations;
	operations = *real_operations;
	operations.begin = counted_begin;
	operations.end = counted_end;
	operations.reset = counted_reset;
	out->operations = &operations;
	open_groups = 0;
	return out;
}

static struct decode_options options_of(struct choices choices)
{
	static const uint32_t string_limits[] = {32, 0, 1000, INT32_MAX / 4};

	return (struct decode_options){
		.string_limit = string_limits[choices.string_limit],
		.abbreviate = choices.abbreviate,
		.fd_details = choices.has_details ? ~0U : 0,
		.pid_details = choices.has_details ? ~0U : 0,
		.new_namespaces = choices.has_details,
		.opaque = choices.rarity == RARE_OPAQUE,
		.raw = choices.rarity == RARE_RAW,
	};
}

static bool skip_descriptor(UNUSED struct operand_visitor *visitor, UNUSED int fd)
{
	return false;
}

static bool skip_path(UNUSED struct operand_visitor *visitor, UNUSED struct bytes path)
{
	return false;
}

static bool want_transfer(UNUSED struct transfer_visitor *visitor, UNUSED int fd,
			  UNUSED bool is_write)
{
	return true;
}

static void skip_message(UNUSED struct transfer_visitor *visitor, UNUSED uint64_t index,
			 UNUSED uint64_t buffer_count)
{
}

static void skip_buffer(UNUSED struct transfer_visitor *visitor, UNUSED int64_t index,
			UNUSED remote_ptr address, UNUSED uint64_t length)
{
}

/* False if it never returns, which may leave groups open. */
static bool decode_call(struct decoder *d, const struct scripted_call *script,
			struct hostile_source *hostile, struct choices choices)
{
	struct decode_options options = options_of(choices);
	struct call call = {.abi = script->abi % ABI_COUNT, .number = script->number};
	struct event event = {.kind = EVENT_CALL_ENTRY,
			      .abi = call.abi,
			      .source = &hostile->source,
			      .call = &call};
	unsigned word = abi_word_size(call.abi);

	call.syscall = syscall_by_row(call.abi, call.number);
	call.resumes = syscall_by_number(call.abi, script->args[5]);
	call.stack_pointer = script->args[4];
	for (size_t i = 0; i < SYSCALL_MAX_ARGS; i++)
		call.args[i] = storage_truncate(word, script->args[i]);
	decode_entry(d, &event, &options);
	decode_operands(&event, &(struct operand_visitor){skip_descriptor, skip_path});

	hostile->slot_shift = choices.rarity == RARE_SHIFTED_MEMORY;
	event.kind = EVENT_CALL_EXIT;
	call.state = choices.rarity == RARE_NO_RETURN ? CALL_UNFINISHED : CALL_RETURNED;
	call.result = (int64_t)storage_convert(word | STORAGE_SIGNED, script->result);
	call.error = call.result < 0 && call.result >= -ERRNO_MAX ? (int)-call.result : 0;
	decode_exit(d, &event);
	if (call.state != CALL_RETURNED)
		return false;
	decode_result(d, &event);
	decode_transfer(d, &event,
			&(struct transfer_visitor){want_transfer, skip_message, skip_buffer});
	return true;
}

static void decode_some_signal(struct decoder *d, const struct scripted_call *script,
			       struct hostile_source *hostile, struct choices choices)
{
	struct decode_options options = options_of(choices);
	uint8_t info[SIGINFO_SIZE] = {0};
	struct event event = {.kind = EVENT_SIGNAL,
			      .abi = script->abi % ABI_COUNT,
			      .source = &hostile->source,
			      .signal.info = info};

	memcpy(info, script->args, sizeof script->args);
	decode_signal(d, &event, &options);
}

static void decode(struct emitter *out, const struct scripted_call *script, struct bytes rest,
		   struct choices choices)
{
	struct decoder *d = decoder_new(counting_groups(out));
	struct hostile_source hostile;
	bool is_complete = true;

	hostile_source_open(&hostile, script, rest);
	hostile.has_stream = choices.has_stream;
	hostile.has_garbled_facts = choices.rarity == RARE_GARBLED_FACTS;
	hostile.is_netlink = choices.is_netlink;
	hostile.netlink_family = (uint8_t)choices.netlink_family;

	if (script->number < SYSCALL_NUMBER_LIMIT)
		is_complete = decode_call(d, script, &hostile, choices);
	else
		decode_some_signal(d, script, &hostile, choices);
	assert(!open_groups || !is_complete);
	assert(!d->walk.nesting && !out->symbolic_depth);
	hostile_source_close(&hostile);
	decoder_free(d);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct scripted_call script;
	struct choices choices;
	AUTO_BUFFER struct buffer output = {0};

	if (size < sizeof script)
		return 0;
	memcpy(&script, data, sizeof script);
	memcpy(&choices, data + offsetof(struct scripted_call, options), sizeof choices);

	struct bytes rest = {data + sizeof script, size - sizeof script};
	struct emit_style style = {choices.constants % (CONSTANTS_VERBOSE + 1), choices.strings,
				   choices.argument_names};

	decode(text_emitter_new(&output, &style), &script, rest, choices);
	/* A control character would break the line, or reach the user's terminal. */
	for (size_t i = 0; i < output.length; i++)
		assert(output.data[i] >= ' ' && output.data[i] <= '~');
	decode(json_emitter_new(&output), &script, rest, choices);
	assert(output.length < OUTPUT_LIMIT);
	return 0;
}
