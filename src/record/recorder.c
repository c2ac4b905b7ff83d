#include "record/recorder.h"

#include "base/diagnostics.h"
#include "base/map.h"
#include "base/memory.h"
#include "decode/decode.h"
#include "emit/null.h"
#include "event/stack.h"
#include "record/blocks.h"
#include "record/wire.h"

#define BLOCK_TARGET_SIZE ((size_t)128 << 10)
/* Leaves room in a block for the records before an event, and for its stack. */
#define MAX_CAPTURED_SIZE (RECORDING_MAX_BLOCK_SIZE / 2)

struct recorder {
	struct sink sink;
	const char *name;
	struct recording_settings settings;
	struct recording_extras extras;
	struct block_writer writer;
	bool failed;
	struct buffer block;

	struct map decoders;      /* By tid. */
	struct map frame_numbers; /* From a frame's id to its number in the recording. */
	uint64_t previous_monotonic_ns;
	uint64_t previous_clock_offset_ns;

	/* The source that the decoders see: the event's, with each answer written down. */
	struct source journal;
	struct source *live;
	struct buffer captures;
	struct transfer_visitor transfers;
	struct operand_visitor operands;
};

static struct recorder *recorder_of(struct sink *sink)
{
	return CONTAINER_OF(sink, struct recorder, sink);
}

/* The journal */

static size_t journal_read(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct recorder *recorder = CONTAINER_OF(source, struct recorder, journal);
	size_t readable = recorder->live->read(recorder->live, address, into, length);

	if (recorder->captures.length + readable <= MAX_CAPTURED_SIZE) {
		wire_put(&recorder->captures, CAPTURE_MEMORY);
		wire_put(&recorder->captures, address);
		wire_put(&recorder->captures, readable < length);
		wire_put_bytes(&recorder->captures, into, readable);
	}
	return readable;
}

static bool journal_fact(struct source *source, enum fact_kind kind, uint64_t key,
			 struct bytes *value)
{
	struct recorder *recorder = CONTAINER_OF(source, struct recorder, journal);
	bool known = recorder->live->fact(recorder->live, kind, key, value);

	if (recorder->captures.length <= MAX_CAPTURED_SIZE) {
		wire_put(&recorder->captures, CAPTURE_FACT);
		wire_put(&recorder->captures, kind);
		wire_put(&recorder->captures, key);
		wire_put(&recorder->captures, known);
		if (known)
			wire_put_bytes(&recorder->captures, value->data, value->length);
	}
	return known;
}

static void flush_block(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);

	if (recorder->block.length && !recorder->failed) {
		int error = block_write(&recorder->writer, buffer_bytes(&recorder->block));

		if (error)
			say_error(-error, "%s: the recording ends here", recorder->name);
		recorder->failed = error != 0;
	}
	recorder->block.length = 0;
}

static void put_optional_text(struct buffer *record, const char *text)
{
	wire_put(record, text != NULL);
	if (text)
		wire_put_bytes(record, text, strlen(text));
}

/* Writes the frame's own record, ahead of the event's, the first time that it is met. */
static uint64_t number_frame(struct recorder *recorder, const struct frame *frame)
{
	uint64_t *number = map_get(&recorder->frame_numbers, frame->id);

	if (number)
		return *number;
	number = xcalloc(1, sizeof *number);
	*number = recorder->frame_numbers.count;
	map_put(&recorder->frame_numbers, frame->id, number);

	wire_put(&recorder->block, RECORD_FRAME);
	put_optional_text(&recorder->block, frame->module);
	wire_put(&recorder->block, frame->offset);
	put_optional_text(&recorder->block, frame->symbol);
	wire_put(&recorder->block, frame->symbol_offset);
	put_optional_text(&recorder->block, frame->file);
	wire_put(&recorder->block, frame->line);
	wire_put(&recorder->block, frame->inlined);
	/* Names can be long enough for one stack to overfill a block. */
	if (recorder->block.length >= BLOCK_TARGET_SIZE)
		flush_block(&recorder->sink);
	return *number;
}

static void capture_stack(struct recorder *recorder)
{
	const struct stack *stack =
		recorder->settings.has_stacks ? recorder->live->stack(recorder->live) : NULL;

	if (!stack)
		return;
	wire_put(&recorder->captures, CAPTURE_STACK);
	wire_put(&recorder->captures, stack->end);
	wire_put(&recorder->captures, stack->count);
	for (size_t i = 0; i < stack->count; i++)
		wire_put(&recorder->captures, number_frame(recorder, stack->frames[i]));
}

static bool capture_descriptor(struct operand_visitor *visitor, int fd)
{
	struct recorder *recorder = CONTAINER_OF(visitor, struct recorder, operands);
	struct bytes path;

	journal_fact(&recorder->journal, FACT_FD_PATH, (uint64_t)fd, &path);
	return false;
}

static bool skip_path(UNUSED struct operand_visitor *visitor, UNUSED struct bytes path)
{
	return false;
}

static bool wants_transfer(struct transfer_visitor *visitor, int fd, bool is_write)
{
	const struct recording_extras *extras =
		&CONTAINER_OF(visitor, struct recorder, transfers)->extras;

	return number_set_has(is_write ? extras->dumped_writes : extras->dumped_reads,
			      (uint32_t)fd);
}

static void skip_message(UNUSED struct transfer_visitor *visitor, UNUSED uint64_t index,
			 UNUSED uint64_t buffer_count)
{
}

static void capture_buffer(struct transfer_visitor *visitor, UNUSED int64_t index,
			   remote_ptr address, uint64_t length)
{
	struct recorder *recorder = CONTAINER_OF(visitor, struct recorder, transfers);
	uint8_t piece[16384];

	for (uint64_t done = 0; done < min_u64(length, MAX_CAPTURED_SIZE); done += sizeof piece) {
		if (!journal_read(&recorder->journal, address + done, piece,
				  min_u64(length - done, sizeof piece)))
			break;
	}
}

static void capture_name(struct recorder *recorder, const struct event *event)
{
	struct bytes name;

	if (recorder->extras.decode.pid_details & PID_DETAIL_NAME && event_can_show_name(event))
		journal_fact(&recorder->journal, FACT_PID_NAME, 0, &name);
}

static void free_decoder(void *decoder)
{
	if (decoder)
		decoder_free(decoder);
}

static void capture(struct recorder *recorder, const struct event *live_event)
{
	struct event event = *live_event;
	uint64_t tid = (uint64_t)event.tid;
	struct decoder *decoder = map_get(&recorder->decoders, tid);

	recorder->live = event.source;
	recorder->captures.length = 0;
	event.source = &recorder->journal;
	capture_name(recorder, &event);
	switch (event.kind) {
	case EVENT_ATTACHED:
		map_put(&recorder->decoders, tid, decoder_new(null_emitter_new()));
		break;
	case EVENT_CALL_ENTRY:
		decode_operands(&event, &recorder->operands);
		decode_entry(decoder, &event, &recorder->extras.decode);
		capture_stack(recorder);
		break;
	case EVENT_CALL_EXIT:
		decode_exit(decoder, &event);
		if (event.call->state != CALL_RETURNED)
			break;
		decode_result(decoder, &event);
		if (!number_set_is_empty(recorder->extras.dumped_reads) ||
		    !number_set_is_empty(recorder->extras.dumped_writes))
			decode_transfer(decoder, &event, &recorder->transfers);
		break;
	case EVENT_SIGNAL:
		decode_signal(decoder, &event, &recorder->extras.decode);
		capture_stack(recorder);
		break;
	case EVENT_GROUP_STOP:
		capture_stack(recorder);
		break;
	case EVENT_EXITED:
	case EVENT_KILLED:
	case EVENT_DETACHED:
		free_decoder(map_remove(&recorder->decoders, tid));
		break;
	case EVENT_SUPERSEDED:
		free_decoder(decoder);
		map_put(&recorder->decoders, tid,
			map_remove(&recorder->decoders, (uint64_t)event.former_tid));
		break;
	default:
		break;
	}
}

/* Events */

static void put_entry(struct buffer *record, const struct call *call)
{
	/* Registers that the call does not use are noise, and would not compress. */
	bool is_inner = call->syscall && call->syscall->row >= FIRST_INNER_ROW;
	unsigned count = call->syscall && !is_inner ? call->syscall->arg_count : SYSCALL_MAX_ARGS;

	wire_put(record, call->abi);
	wire_put_signed(record, call->number);
	wire_put(record, is_inner ? call->syscall->selector : 0);
	wire_put(record, count);
	for (unsigned i = 0; i < count; i++)
		wire_put_signed(record, call->args[i]);
	wire_put(record, call->stack_pointer);
	put_optional_text(record, call->resumes && call_is(call, "restart_syscall")
					  ? call->resumes->name
					  : NULL);
}

static void put_exit(struct buffer *record, const struct call *call)
{
	wire_put(record, call->state);
	wire_put(record, call->tampered);
	if (call->state != CALL_RETURNED)
		return;
	wire_put_signed(record, (uint64_t)call->result);
	wire_put(record, (uint64_t)call->error);
	wire_put(record, call->wall_ns);
	wire_put(record, call->system_ns);
}

static void put_details(struct buffer *record, const struct event *event)
{
	switch (event->kind) {
	case EVENT_ATTACHED:
		wire_put(record, event->attached.origin);
		wire_put(record, event->attached.thread_count);
		break;
	case EVENT_CALL_ENTRY:
		put_entry(record, event->call);
		break;
	case EVENT_CALL_EXIT:
		put_exit(record, event->call);
		break;
	case EVENT_SIGNAL:
		wire_put(record, (uint64_t)event->signal.number);
		wire_put_bytes(record, event->signal.info, SIGINFO_SIZE);
		break;
	case EVENT_GROUP_STOP:
		wire_put(record, (uint64_t)event->signal.number);
		break;
	case EVENT_KILLED:
		wire_put(record, (uint64_t)event->signal.number);
		wire_put(record, event->signal.core_dumped);
		break;
	case EVENT_EXITED:
		wire_put(record, (uint64_t)event->exit_status);
		break;
	case EVENT_SUPERSEDED:
		wire_put(record, (uint64_t)event->former_tid);
		break;
	case EVENT_DETACHED:
	default:
		break;
	}
}

static void accept_event(struct sink *sink, const struct event *event)
{
	struct recorder *recorder = recorder_of(sink);
	struct buffer *record = &recorder->block;
	uint64_t clock_offset_ns = event->realtime_ns - event->monotonic_ns;

	if (recorder->failed)
		return;
	capture(recorder, event);
	wire_put(record, RECORD_EVENT);
	wire_put(record, event->kind);
	wire_put(record, (uint64_t)event->tid);
	wire_put(record, event->abi);
	wire_put_signed(record, event->monotonic_ns - recorder->previous_monotonic_ns);
	wire_put_signed(record, clock_offset_ns - recorder->previous_clock_offset_ns);
	wire_put(record, event->instruction_pointer);
	put_details(record, event);
	buffer_add(record, recorder->captures.data, recorder->captures.length);
	wire_put(record, CAPTURE_END);

	recorder->previous_monotonic_ns = event->monotonic_ns;
	recorder->previous_clock_offset_ns = clock_offset_ns;
	if (record->length >= BLOCK_TARGET_SIZE)
		flush_block(sink);
}

static bool finish_recording(struct sink *sink)
{
	struct recorder *recorder = recorder_of(sink);

	wire_put(&recorder->block, RECORD_END);
	flush_block(sink);

	bool whole = !recorder->failed;
	block_writer_release(&recorder->writer);
	buffer_release(&recorder->block);
	buffer_release(&recorder->captures);
	map_release(&recorder->decoders, free_decoder);
	map_release(&recorder->frame_numbers, free);
	free(recorder);
	return whole;
}

static int start_file(struct recorder *recorder, int fd)
{
	const struct recording_settings *settings = &recorder->settings;
	AUTO_BUFFER struct buffer record = {0};
	int error = block_writer_start(&recorder->writer, fd);

	wire_put(&record, RECORD_SETTINGS);
	wire_put(&record, settings->string_limit);
	wire_put(&record, settings->has_stacks);
	wire_put(&record, settings->stack_detail);
	wire_put(&record, settings->follows_forks);
	wire_put(&record, settings->has_command);
	wire_put(&record, settings->process_count);
	return error ? error : block_write(&recorder->writer, buffer_bytes(&record));
}

struct sink *recorder_new(int fd, const char *name, const struct recording_settings *settings,
			  const struct recording_extras *extras)
{
	struct recorder *recorder = xcalloc(1, sizeof *recorder);

	*recorder = (struct recorder){
		.sink = {accept_event, flush_block, finish_recording, NULL},
		.name = name,
		.settings = *settings,
		.extras = *extras,
		.transfers = {wants_transfer, skip_message, capture_buffer},
		.operands = {capture_descriptor, skip_path},
		.journal = {.read = journal_read, .fact = journal_fact},
	};

	recorder->extras.decode.string_limit = settings->string_limit;
	recorder->extras.decode.abbreviate = false;
	recorder->extras.decode.fd_details |= FD_DETAIL_PATH;

	int error = start_file(recorder, fd);
	if (error)
		die_error(-error, "%s", name);
	return &recorder->sink;
}
