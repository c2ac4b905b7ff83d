#include "record/inquiry.h"

#include "model/call_files.h"
#include "model/effects.h"
#include "record/format.h"

struct visit {
	struct operand_visitor operands;
	struct transfer_visitor transfers;
	const struct inquiry *inquiry;
	struct source *source;
};

static bool ask_for_descriptor(struct operand_visitor *visitor, int fd)
{
	descriptor_path(CONTAINER_OF(visitor, struct visit, operands)->source, fd,
			&(struct bytes){0});
	return false;
}

/* A relative name says which file it is only together with its directory. */
static bool ask_for_directory(struct operand_visitor *visitor, int directory, struct bytes name)
{
	struct source *source = CONTAINER_OF(visitor, struct visit, operands)->source;
	struct bytes path;

	if (directory >= 0)
		ask_for_descriptor(visitor, directory);
	else if (*name.data != '/' && source->fact(source, FACT_CWD, 0, &path) &&
		 bytes_remove_suffix(&path, DELETED_MARK))
		source->fact(source, FACT_NAMED_DELETED, (uint32_t)WORKING_DIRECTORY, &path);
	return false;
}

static bool wants_transfer(struct transfer_visitor *visitor, int fd, bool is_write)
{
	const struct inquiry *inquiry = CONTAINER_OF(visitor, struct visit, transfers)->inquiry;

	return number_set_has(is_write ? inquiry->dumped_writes : inquiry->dumped_reads,
			      (uint32_t)fd);
}

static void skip_message(UNUSED struct transfer_visitor *visitor, UNUSED uint64_t index,
			 UNUSED uint64_t buffer_count)
{
}

static void ask_for_buffer(struct transfer_visitor *visitor, UNUSED int64_t index,
			   remote_ptr address, uint64_t length)
{
	struct source *source = CONTAINER_OF(visitor, struct visit, transfers)->source;
	uint8_t piece[16384];

	for (uint64_t done = 0; done < min_u64(length, RECORDING_MAX_CAPTURED_SIZE);
	     done += sizeof piece) {
		if (!source->read(source, address + done, piece,
				  min_u64(length - done, sizeof piece)))
			break;
	}
}

static void ask_for_strings(const struct event *event, uint32_t limit)
{
	AUTO_BUFFER struct buffer text = {0};
	bool cut;

	for (size_t i = 0; i < event->marker->count; i++) {
		const struct marker_value *value = &event->marker->values[i];

		if (value->kind == MARKER_STRING && value->value)
			source_read_string(event->source, value->value, limit, &text, &cut);
	}
}

static bool ask(const struct event *event, enum fact_kind kind, uint64_t key)
{
	return event->source->fact(event->source, kind, key, &(struct bytes){0});
}

static void ask_about_thread(const struct inquiry *inquiry, const struct event *attached)
{
	enum thread_origin origin = attached->attached.origin;
	bool is_snapshot = ask(attached, FACT_THREAD_STATE, 0);

	if (is_snapshot || (origin == ORIGIN_NAMED && inquiry->options.string_limit))
		ask(attached, FACT_COMMAND_LINE, 0);
	if (is_snapshot)
		ask(attached, FACT_GIVEN_NAME, 0);
	else if (origin == ORIGIN_NAMED || origin == ORIGIN_SIBLING)
		ask(attached, FACT_CPU_TIME, 0);
}

static void ask_about_socket(const struct event *entry)
{
	const struct call *call = entry->call;

	if (entry->thread->effects && entry->thread->effects->has_adopted_socket)
		ask(entry, FACT_SOCKET_ENDS,
		    (uint32_t)(call_takes(call, ARG_TO) ? call_argument(call, ARG_TO)
							: call->args[0]));
	/* A Unix socket's path may be relative. */
	if (call_has(call, CALL_NAMES_ADDRESS) && !call_takes(call, ARG_TO))
		ask(entry, FACT_CWD, 0);
}

void inquire(const struct inquiry *inquiry, struct decoder *decoder, const struct event *event)
{
	struct visit visit = {{.descriptor = ask_for_descriptor, .name = ask_for_directory},
			      {wants_transfer, skip_message, ask_for_buffer},
			      inquiry,
			      event->source};

	switch (event->kind) {
	case EVENT_ATTACHED:
		event_process(event);
		ask_about_thread(inquiry, event);
		break;
	case EVENT_EXITED:
	case EVENT_KILLED:
	case EVENT_DETACHED:
		ask(event, FACT_CPU_TIME, 0);
		break;
	case EVENT_CALL_ENTRY:
		decode_operands(event, &visit.operands);
		ask_about_socket(event);
		decode_entry(decoder, event, &inquiry->options);
		break;
	case EVENT_CALL_EXIT:
		decode_exit(decoder, event);
		if (event->call->state != CALL_RETURNED)
			break;
		decode_result(decoder, event);
		if (!number_set_is_empty(inquiry->dumped_reads) ||
		    !number_set_is_empty(inquiry->dumped_writes))
			decode_transfer(decoder, event, &visit.transfers);
		break;
	case EVENT_SIGNAL:
		decode_signal(decoder, event, &inquiry->options);
		break;
	case EVENT_MARKER:
		ask_for_strings(event, inquiry->options.string_limit);
		break;
	default:
		break;
	}
}
