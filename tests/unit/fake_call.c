#include "fake_call.h"

#include "abi/names.h"
#include "emit/json.h"
#include "emit/text.h"
#include "unit.h"

#define PIECE_SPACING 0x1000

static struct piece {
	struct buffer versions[2];
} pieces[64];
static size_t piece_count;

static struct buffer output;

struct fake_source {
	struct source source;
	bool has_returned;
	const char *fact;
};

remote_ptr fake_changing_memory(const void *before, const void *after, size_t length)
{
	ck_assert(piece_count < ARRAY_LENGTH(pieces) && length < PIECE_SPACING);
	buffer_add(&pieces[piece_count].versions[0], before, length);
	buffer_add(&pieces[piece_count].versions[1], after, length);
	return FAKE_MEMORY + PIECE_SPACING * piece_count++;
}

remote_ptr fake_memory(const void *data, size_t length)
{
	return fake_changing_memory(data, data, length);
}

static size_t fake_read(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct fake_source *fake = CONTAINER_OF(source, struct fake_source, source);
	uint64_t index = (address - FAKE_MEMORY) / PIECE_SPACING;
	size_t offset = address % PIECE_SPACING;

	if (address >= ENDLESS_MEMORY) {
		memset(into, 1, length);
		return length;
	}
	if (index >= piece_count)
		return 0;

	const struct buffer *piece = &pieces[index].versions[fake->has_returned];
	if (offset >= piece->length)
		return 0;
	length = min_u64(length, piece->length - offset);
	memcpy(into, piece->data + offset, length);
	return length;
}

static bool fake_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	const char *fact = CONTAINER_OF(source, struct fake_source, source)->fact;

	if (fact)
		*value = (struct bytes){(const uint8_t *)fact, strlen(fact)};
	return kind != FACT_NAMED_DELETED && fact != NULL;
}

static const struct syscall *find_syscall(enum abi abi, const char *name)
{
	if (!name)
		return NULL;
	ck_assert_int_ge(syscall_number_by_name(abi, name), 0);
	return syscall_by_number(abi, syscall_number_by_name(abi, name));
}

static void decode(const struct fake_call *fake, struct emitter *out, bool is_text)
{
	struct fake_source source = {{fake_read, fake_fact}, false, fake->fd_path};
	struct decode_options options = {
		.string_limit = fake->string_limit ? fake->string_limit : 32,
		.abbreviate = !fake->verbose,
		.opaque = fake->opaque,
		.fd_details = fake->fd_path ? FD_DETAIL_PATH : 0,
	};
	struct call call = {
		.abi = fake->abi,
		.syscall = find_syscall(fake->abi, fake->name),
		.resumes = find_syscall(fake->abi, fake->resumes),
	};
	struct event event = {.kind = EVENT_CALL_ENTRY, .source = &source.source, .call = &call};
	struct decoder *d = decoder_new(out);

	output.length = 0;
	memcpy(call.args, fake->args, sizeof call.args);
	if (!decode_entry(d, &event, &options) && is_text)
		buffer_add_char(&output, '^');

	source.has_returned = true;
	event.kind = EVENT_CALL_EXIT;
	call.state = fake->never_returns ? CALL_UNFINISHED : CALL_RETURNED;
	call.result = fake->result;
	call.error = fake->result < 0 && fake->result >= -ERRNO_MAX ? -fake->result : 0;
	decode_exit(d, &event);
	if (!fake->never_returns) {
		buffer_add_text(&output, is_text ? " = " : "");
		decode_result(d, &event);
	}
	decoder_free(d);
}

const char *fake_text(struct fake_call call)
{
	decode(&call, text_emitter_new(&output, &call.style), true);
	return buffer_string(&output);
}

const char *fake_json(struct fake_call call)
{
	decode(&call, json_emitter_new(&output), false);
	for (size_t i = 0; i < output.length; i++)
		if (output.data[i] == '"')
			output.data[i] = '\'';
	return buffer_string(&output) + 1;
}

const char *fake_signal_text(const void *info, size_t length)
{
	uint8_t whole[SIGINFO_SIZE] = {0};
	struct fake_source source = {{fake_read, fake_fact}};
	struct event event = {.kind = EVENT_SIGNAL, .source = &source.source, .signal.info = whole};
	struct decoder *d = decoder_new(text_emitter_new(&output, &(struct emit_style){0}));

	memcpy(whole, info, length);
	output.length = 0;
	decode_signal(d, &event, &(struct decode_options){.string_limit = 32});
	decoder_free(d);
	return buffer_string(&output);
}
