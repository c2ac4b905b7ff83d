/* The ioctls of the device mapper: a header, and records that are chained by offsets. */
#include "decode/buffers.h"
#include "decode/ioctl/parts.h"
#include "decode/values.h"
#include "generated/common.h"
#include "generated/ioctl.h"
#include "generated/ioctl_mapper.h"
#include "generated/ioctl_names.h"

/* From this minor version on, a name in a list is followed by an event's number. */
#define FIRST_WITH_EVENTS 37
#define RECORD_ALIGNMENT 8

/* What a request's header has. */
enum part {
	HAS_DATA = 1 << 0,
	NAMES_DEVICE = 1 << 1,
	SENDS_EVENT = 1 << 2,
	RETURNS_STATE = 1 << 3,
};

static unsigned parts_of(uint32_t request)
{
	switch (request) {
	case K_DM_REMOVE_ALL:
		return 0;
	case K_DM_LIST_DEVICES:
	case K_DM_LIST_VERSIONS:
		return HAS_DATA;
	case K_DM_VERSION:
	case K_DM_DEV_ARM_POLL:
		return NAMES_DEVICE;
	case K_DM_DEV_REMOVE:
		return NAMES_DEVICE | SENDS_EVENT;
	case K_DM_DEV_SET_GEOMETRY:
		return NAMES_DEVICE | HAS_DATA;
	case K_DM_DEV_CREATE:
	case K_DM_DEV_STATUS:
	case K_DM_TABLE_CLEAR:
		return NAMES_DEVICE | RETURNS_STATE;
	case K_DM_DEV_SUSPEND:
		return NAMES_DEVICE | RETURNS_STATE | SENDS_EVENT;
	case K_DM_DEV_RENAME:
	case K_DM_DEV_WAIT:
		return NAMES_DEVICE | RETURNS_STATE | SENDS_EVENT | HAS_DATA;
	default:
		return NAMES_DEVICE | RETURNS_STATE | HAS_DATA;
	}
}

#define EMIT_FIELD(d, bytes, type, name)                                                           \
	(emit_key((d)->out, #name), emit_unsigned((d)->out, FIELD(d, bytes, type, name)))

static void emit_comment(struct decoder *d, const char *text)
{
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, text);
	emit_end(d->out);
}

static void decode_name_if_any(struct decoder *d, const char *key, struct bytes name)
{
	if (name.data[0]) {
		emit_key(d->out, key);
		decode_char_array(d, name);
	}
}

/* False if the rest means nothing. */
static bool decode_header(struct decoder *d, struct bytes header)
{
	unsigned parts = parts_of(ioctl_request(d));
	uint64_t flags = FIELD(d, header, dm_header, flags);
	bool has_state = d->exiting && parts & RETURNS_STATE;

	emit_key(d->out, "version");
	decode_in_place(d, TYPE(d, dm_version), FIELD_BYTES(d, header, dm_header, version));
	if (storage_load(sizeof(uint32_t), header, 0) != K_DM_VERSION_MAJOR) {
		emit_comment(d, "unsupported device mapper ABI version");
		return false;
	}
	EMIT_FIELD(d, header, dm_header, data_size);
	if (FIELD(d, header, dm_header, data_size) < K_DM_HEADER_LENGTH) {
		emit_comment(d, "data_size too small");
		return false;
	}
	if (parts & HAS_DATA)
		EMIT_FIELD(d, header, dm_header, data_start);
	if (parts & NAMES_DEVICE) {
		if (FIELD(d, header, dm_header, dev)) {
			emit_key(d->out, "dev");
			decode_device(d, FIELD(d, header, dm_header, dev));
		}
		decode_name_if_any(d, "name", FIELD_BYTES(d, header, dm_header, name));
		decode_name_if_any(d, "uuid", FIELD_BYTES(d, header, dm_header, uuid));
	}
	if (has_state || (!d->exiting && ioctl_request(d) == K_DM_TABLE_LOAD))
		EMIT_FIELD(d, header, dm_header, target_count);
	if (has_state)
		EMIT_FIELD(d, header, dm_header, open_count);
	if (has_state || (!d->exiting && parts & SENDS_EVENT &&
			  !(ioctl_request(d) == K_DM_DEV_SUSPEND && flags & K_DM_SUSPEND_FLAG)))
		EMIT_FIELD(d, header, dm_header, event_nr);
	emit_key(d->out, "flags");
	emit_constant(d->out, TABLE(d, dm_flags), flags);
	return true;
}

/* Offsets count from the header. */
struct records {
	struct bytes header;
	uint64_t start, next, end;
	uint64_t lowest; /* Where the last record ended, so that no chain goes round. */
	struct fetched record;
};

static uint64_t aligned(uint64_t offset)
{
	return (offset + RECORD_ALIGNMENT - 1) & -(uint64_t)RECORD_ALIGNMENT;
}

static void emit_misplaced(struct decoder *d, const char *what)
{
	emit_mark(d->out, MARK_UNREADABLE);
	emit_begin(d->out, GROUP_HINT);
	emit_decoration(d->out, "misplaced struct ");
	emit_decoration(d->out, what);
	emit_end(d->out);
}

/* Opens the next record, or ends the list with what stands in its place. */
static bool begin_record(struct decoder *d, struct records *list, size_t size, const char *what)
{
	if (list->next < list->lowest || list->next + size > list->end) {
		emit_misplaced(d, what);
		return false;
	}
	/* With the padding that C gives it. */
	if (!admit_element(d) ||
	    !fetch_or_emit_address(d, ioctl_argument(d) + list->next, aligned(size), &list->record))
		return false;
	list->lowest = list->next + size;
	emit_begin(d->out, GROUP_STRUCT);
	return true;
}

/* The string after the record. It ends with the data at the latest. */
static void decode_trailing(struct decoder *d, const struct records *list, const char *key)
{
	uint64_t room = list->end > list->lowest ? list->end - list->lowest : 0;

	emit_key(d->out, key);
	decode_bounded_string(d, ioctl_argument(d) + list->lowest, room);
}

static void decode_targets(struct decoder *d, struct records *list)
{
	for (uint64_t count = FIELD(d, list->header, dm_header, target_count);
	     count && begin_record(d, list, SIZE(d, dm_target_spec), "dm_target_spec"); count--) {
		struct bytes target = list->record.bytes;

		decode_fields(d, d->exiting ? TYPE(d, dm_target_state) : TYPE(d, dm_target_spec),
			      target);
		decode_trailing(d, list, "string");
		emit_end(d->out);
		list->next = (uint32_t)((d->exiting ? list->start : list->next) +
					FIELD(d, target, dm_target_spec, _next));
	}
}

static void decode_dependencies(struct decoder *d, struct records *list)
{
	size_t size = SIZE(d, dm_target_deps);
	struct fetched head;

	if (list->next + size <= list->end &&
	    fetch_bytes(d, ioctl_argument(d) + list->next, size, &head) &&
	    FIELD(d, head.bytes, dm_target_deps, count) * sizeof(uint64_t) >
		    list->end - list->next - size) {
		emit_misplaced(d, "dm_target_deps");
	} else if (begin_record(d, list, size, "dm_target_deps")) {
		decode_fields(d, TYPE(d, dm_target_deps), list->record.bytes);
		emit_key(d->out, "deps");
		decode_elements_at(d, TYPE(d, device), ioctl_argument(d) + list->lowest,
				   FIELD(d, list->record.bytes, dm_target_deps, count));
		emit_end(d->out);
	}
}

static void decode_event_number(struct decoder *d, const struct records *list, uint64_t step)
{
	struct fetched name;
	uint64_t number;

	name.bytes = (struct bytes){name.room,
				    fetch_some(d, ioctl_argument(d) + list->lowest, name.room,
					       min_u64(list->end - list->lowest, K_DM_NAME_LEN))};

	size_t length = before_nul(name.bytes).length;
	uint64_t offset = aligned(list->lowest + length + 1);
	if (storage_load(sizeof(uint32_t), list->header, sizeof(uint32_t)) >= FIRST_WITH_EVENTS &&
	    length < name.bytes.length && offset + sizeof(uint32_t) <= list->next + step &&
	    fetch_integer(d, ioctl_argument(d) + offset, sizeof(uint32_t), &number)) {
		emit_key(d->out, "event_nr");
		emit_unsigned(d->out, number);
	}
}

static void decode_devices(struct decoder *d, struct records *list)
{
	for (uint64_t step = 1;
	     step && begin_record(d, list, SIZE(d, dm_name_list), "dm_name_list");
	     list->next = (uint32_t)(list->next + step)) {
		step = FIELD(d, list->record.bytes, dm_name_list, _next);
		decode_fields(d, TYPE(d, dm_name_list), list->record.bytes);
		decode_trailing(d, list, "name");
		decode_event_number(d, list, step);
		emit_end(d->out);
	}
}

static void decode_versions(struct decoder *d, struct records *list)
{
	for (uint64_t step = 1;
	     step && begin_record(d, list, SIZE(d, dm_target_versions), "dm_target_versions");
	     list->next = (uint32_t)(list->next + step)) {
		step = FIELD(d, list->record.bytes, dm_target_versions, _next);
		decode_trailing(d, list, "name");
		decode_fields(d, TYPE(d, dm_target_versions), list->record.bytes);
		emit_end(d->out);
	}
}

static void decode_message(struct decoder *d, struct records *list)
{
	if (begin_record(d, list, SIZE(d, dm_target_msg), "dm_target_msg")) {
		decode_fields(d, TYPE(d, dm_target_msg), list->record.bytes);
		decode_trailing(d, list, "message");
		emit_end(d->out);
	}
}

static void decode_text(struct decoder *d, struct records *list)
{
	if (list->start > list->end) {
		emit_mark(d->out, MARK_UNREADABLE);
		emit_hint(d->out, "misplaced string");
		return;
	}
	list->lowest = list->start;
	emit_begin(d->out, GROUP_STRUCT);
	decode_trailing(d, list, "string");
	emit_end(d->out);
}

typedef void record_decoder(struct decoder *d, struct records *list);

/* NULL if there are no records. */
static record_decoder *decoder_for(const struct decoder *d, const struct records *list)
{
	bool has_targets = FIELD(d, list->header, dm_header, target_count);
	bool has_reply = d->exiting && list->start != list->end;

	switch (ioctl_request(d)) {
	case K_DM_TABLE_LOAD:
		return has_targets && !d->exiting ? decode_targets : NULL;
	case K_DM_DEV_WAIT:
	case K_DM_TABLE_STATUS:
		return has_targets && d->exiting ? decode_targets : NULL;
	case K_DM_TABLE_DEPS:
		return has_reply ? decode_dependencies : NULL;
	case K_DM_LIST_DEVICES:
		return has_reply ? decode_devices : NULL;
	case K_DM_LIST_VERSIONS:
		return has_reply ? decode_versions : NULL;
	case K_DM_TARGET_MSG:
		if (!d->exiting)
			return list->start != list->end ? decode_message : NULL;
		return FIELD(d, list->header, dm_header, flags) & K_DM_DATA_OUT_FLAG ? decode_text
										     : NULL;
	case K_DM_DEV_RENAME:
	case K_DM_DEV_SET_GEOMETRY:
		return d->exiting ? NULL : decode_text;
	default:
		return NULL;
	}
}

bool decode_device_mapper(struct decoder *d)
{
	uint64_t *is_shown = &d->saved[0];
	struct fetched header;
	bool is_read = (!d->exiting || (*is_shown && call_succeeded(d))) &&
		       fetch_bytes(d, ioctl_argument(d), K_DM_HEADER_LENGTH, &header);

	if (!d->exiting)
		*is_shown = is_read && FIELD(d, header.bytes, dm_header, data_size) >=
					       OFFSET(d, dm_header, data_size);
	if (d->exiting != *is_shown)
		emit_key(d->out, "argp");
	if (d->exiting && !*is_shown && ioctl_argument(d))
		emit_unread(d->out, ioctl_argument(d));
	else if (d->exiting && !*is_shown)
		emit_hex(d->out, 0);
	if (!is_read || !*is_shown)
		return false;
	if (d->exiting)
		emit_mark(d->out, MARK_CHANGED);
	emit_begin(d->out, GROUP_ARRAY);
	emit_begin(d->out, GROUP_STRUCT);

	bool is_sound = decode_header(d, header.bytes);
	uint64_t start = FIELD(d, header.bytes, dm_header, data_start);
	struct records list = {header.bytes, start, start,
			       .end = FIELD(d, header.bytes, dm_header, data_size)};
	record_decoder *decode_records = is_sound ? decoder_for(d, &list) : NULL;
	emit_end(d->out);
	if (decode_records && d->options->abbreviate)
		emit_mark(d->out, MARK_MORE);
	else if (decode_records)
		decode_records(d, &list);
	emit_end(d->out);
	return false;
}
