/* The attribute of bpf: a union whose members grow from one kernel to the next. */
#include "generated/bpf.h"

#include "decode/arrays.h"
#include "decode/buffers.h"
#include "decode/padded.h"
#include "decode/values.h"

/* The kernel refuses more than a page. */
#define LARGEST_ATTR 4096
#define MOST_VERSIONS 16
#define NANOSECONDS 1000000000

/* Where d->saved_bytes keeps what was read on entry. Each has K_BPF_ON_EXIT bytes. */
enum saved_part {
	SAVED_ATTR,
	SAVED_INFO
};

/* And what d->saved holds. */
enum saved_value {
	SAVED_OBJECT_KIND
};

enum object_kind {
	OBJECT_OTHER,
	OBJECT_MAP,
	OBJECT_PROGRAM
};

struct layout {
	const char *member;      /* The union's member, unless it is anonymous. */
	const uint16_t *request; /* The type that is shown on entry. */
	/* The sizes that the struct has had. Fields that came together are shown together. */
	uint8_t versions[MOST_VERSIONS];
	const uint16_t *result; /* The type that continues it on exit... */
	uint8_t result_offset;  /* ...if the size is more than this. */
};

#define ROWS(name) type_rows_##name
#define NEXT_ID                                                                                    \
	{                                                                                          \
		NULL, ROWS(bpf_next_id), {8}, ROWS(bpf_next_id_result), 0                          \
	}

static const struct layout layouts[] = {
	[K_BPF_MAP_CREATE] = {NULL, ROWS(bpf_map_create),
			      .versions = {16, 20, 24, 28, 44, 48, 60, 64, 72, 76, 80, 92}},
	[K_BPF_MAP_LOOKUP_ELEM] = {NULL, ROWS(bpf_map_lookup), .versions = {24, 32}},
	[K_BPF_MAP_UPDATE_ELEM] = {NULL, ROWS(bpf_map_update), .versions = {32}},
	[K_BPF_MAP_DELETE_ELEM] = {NULL, ROWS(bpf_map_lookup), .versions = {16}},
	[K_BPF_MAP_GET_NEXT_KEY] = {NULL, ROWS(bpf_map_next_key), .versions = {24}},
	[K_BPF_PROG_LOAD] = {NULL,
			     ROWS(bpf_prog_load),
			     {24, 40, 44, 48, 64, 68, 72, 108, 112, 120, 128, 140, 144, 148, 152,
			      168},
			     ROWS(bpf_prog_load_result),
			     140},
	[K_BPF_OBJ_PIN] = {NULL, ROWS(bpf_object_path), .versions = {12, 16, 20}},
	[K_BPF_OBJ_GET] = {NULL, ROWS(bpf_object_path), .versions = {12, 16, 20}},
	[K_BPF_PROG_ATTACH] = {NULL, ROWS(bpf_prog_attach), .versions = {16, 20, 32}},
	[K_BPF_PROG_DETACH] = {NULL, ROWS(bpf_prog_attach), .versions = {16, 20, 32}},
	[K_BPF_PROG_TEST_RUN] = {"test", ROWS(bpf_test_run), .versions = {40, 64, 72, 76}},
	[K_BPF_PROG_GET_NEXT_ID] = NEXT_ID,
	[K_BPF_MAP_GET_NEXT_ID] = NEXT_ID,
	[K_BPF_PROG_GET_FD_BY_ID] = {NULL, ROWS(bpf_prog_id), .versions = {4}},
	[K_BPF_MAP_GET_FD_BY_ID] = {NULL, ROWS(bpf_map_id), .versions = {8, 12}},
	[K_BPF_OBJ_GET_INFO_BY_FD] =
		{"info", ROWS(bpf_get_info), {16}, ROWS(bpf_get_info_result), 0},
	[K_BPF_PROG_QUERY] =
		{"query", ROWS(bpf_prog_query), {32, 40, 64}, ROWS(bpf_prog_query_result), 0},
	[K_BPF_RAW_TRACEPOINT_OPEN] = {"raw_tracepoint", ROWS(bpf_raw_tracepoint),
				       .versions = {23, 24}},
	[K_BPF_BTF_LOAD] = {NULL, ROWS(bpf_btf_load), {28, 32, 40}, ROWS(bpf_btf_load_result), 28},
	[K_BPF_BTF_GET_FD_BY_ID] = {NULL, ROWS(bpf_btf_id), .versions = {8, 16}},
	[K_BPF_TASK_FD_QUERY] =
		{"task_fd_query", ROWS(bpf_task_fd_query), {48}, ROWS(bpf_task_fd_query_result), 0},
	[K_BPF_MAP_LOOKUP_AND_DELETE_ELEM] = {NULL, ROWS(bpf_map_lookup), .versions = {24, 32}},
	[K_BPF_MAP_FREEZE] = {NULL, ROWS(bpf_map_lookup), .versions = {4}},
	[K_BPF_BTF_GET_NEXT_ID] = NEXT_ID,
	[K_BPF_MAP_LOOKUP_BATCH] = {"batch", ROWS(bpf_lookup_batch), .versions = {56}},
	[K_BPF_MAP_LOOKUP_AND_DELETE_BATCH] = {"batch", ROWS(bpf_lookup_batch), .versions = {56}},
	[K_BPF_MAP_UPDATE_BATCH] = {"batch", ROWS(bpf_update_batch), .versions = {56}},
	[K_BPF_MAP_DELETE_BATCH] = {"batch", ROWS(bpf_delete_batch), .versions = {56}},
	[K_BPF_LINK_CREATE] = {"link_create", ROWS(bpf_link_create), .versions = {16}},
	[K_BPF_LINK_UPDATE] = {"link_update", ROWS(bpf_link_update), .versions = {16}},
	[K_BPF_LINK_GET_FD_BY_ID] = {NULL, ROWS(bpf_link_id), .versions = {4}},
	[K_BPF_LINK_GET_NEXT_ID] = NEXT_ID,
	[K_BPF_ENABLE_STATS] = {"enable_stats", ROWS(bpf_enable_stats), .versions = {4}},
	[K_BPF_ITER_CREATE] = {"iter_create", ROWS(bpf_link_fd), .versions = {8}},
	[K_BPF_LINK_DETACH] = {"link_detach", ROWS(bpf_link_fd), .versions = {4}},
	[K_BPF_PROG_BIND_MAP] = {"prog_bind_map", ROWS(bpf_bind_map), .versions = {12}},
	[K_BPF_TOKEN_CREATE] = {"token_create", ROWS(bpf_token_create), .versions = {8}},
	[K_BPF_PROG_STREAM_READ_BY_FD] =
		{"prog_stream_read", NULL, {20}, ROWS(bpf_stream_read_result), 0},
	[K_BPF_PROG_ASSOC_STRUCT_OPS] = {"prog_assoc_struct_ops", ROWS(bpf_assoc_struct_ops),
					 .versions = {12}},
};

static const struct layout object_layouts[] = {
	[OBJECT_MAP] = {.result = ROWS(bpf_map_info), .versions = {24, 40, 64, 80, 88, 100}},
	[OBJECT_PROGRAM] = {.result = ROWS(bpf_prog_info),
			    .versions = {40, 80, 104, 128, 192, 208, 216, 220, 228}},
};

static const struct type *type_in(const struct decoder *d, const uint16_t *rows)
{
	return &described_types[rows[d->abi]];
}

/* The size of the first version that holds SIZE bytes, or of the last. */
static size_t version_size(const struct layout *layout, size_t size)
{
	const uint8_t *version = layout->versions;

	while (*version < size && version + 1 < layout->versions + MOST_VERSIONS && version[1])
		version++;
	return *version;
}

/* Gives at least K_BPF_ON_EXIT bytes, so that every field can be read. */
static bool fetch_struct(struct decoder *d, remote_ptr address, size_t size, struct fetched *into)
{
	return size && size <= LARGEST_ATTR &&
	       fetch_padded(d, address, size, max_u64(size, K_BPF_ON_EXIT), into);
}

static void save_part(struct decoder *d, struct bytes bytes)
{
	buffer_add(&d->saved_bytes, bytes.data, K_BPF_ON_EXIT);
}

static struct bytes saved_part(const struct decoder *d, enum saved_part part)
{
	return slice(buffer_bytes(&d->saved_bytes), (size_t)part * K_BPF_ON_EXIT, K_BPF_ON_EXIT);
}

/* What lies between the KNOWN fields and SIZE, unless it is all zero. */
static void emit_extra_data(struct decoder *d, struct bytes bytes, size_t known, size_t size)
{
	struct bytes extra = slice(slice(bytes, 0, size), known, SIZE_MAX);

	if (is_all_zero(extra))
		return;
	if (d->options->abbreviate) {
		emit_mark(d->out, MARK_MORE);
		return;
	}
	emit_key(d->out, "extra_data");
	emit_string(d->out, extra, STRING_HEX);
	emit_begin(d->out, GROUP_NOTE);
	emit_decoration(d->out, "bytes ");
	emit_unsigned(d->out, known);
	emit_decoration(d->out, "..");
	emit_unsigned(d->out, size - 1);
	emit_end(d->out);
}

/* Returns the size that is known. */
static size_t emit_result_fields(struct decoder *d, const struct layout *layout,
				 struct bytes before, struct bytes after, size_t size)
{
	uint8_t both[2 * K_BPF_ON_EXIT];
	size_t known = version_size(layout, size);

	memcpy(both, before.data, K_BPF_ON_EXIT);
	memcpy(both + K_BPF_ON_EXIT, after.data, known);
	decode_fields(d, type_in(d, layout->result), (struct bytes){both, K_BPF_ON_EXIT + known});
	return known;
}

void decode_bpf_changed(struct decoder *d, uint64_t value, uint64_t before)
{
	emit_unsigned(d->out, before);
	if (value == before)
		return;
	emit_mark(d->out, MARK_CHANGED);
	emit_unsigned(d->out, value);
}

void decode_bpf_changed_pointer(struct decoder *d, uint64_t address, uint64_t before)
{
	emit_pointer(d->out, before);
	if (address == before)
		return;
	emit_mark(d->out, MARK_CHANGED);
	emit_pointer(d->out, address);
}

/* Text that shows as cut if it fills its ROOM without a NUL. */
void decode_bpf_text(struct decoder *d, remote_ptr address, uint64_t room)
{
	uint64_t wanted = min_u64(room, d->options->string_limit);
	uint64_t length = 0;
	uint8_t piece[256];

	while (length < wanted) {
		size_t got = fetch_some(d, address + length, piece,
					min_u64(wanted - length, sizeof piece));

		if (!got || memchr(piece, 0, got))
			break;
		length += got;
	}
	if (room && length == room)
		decode_buffer(d, address, room, STRING_CUT);
	else
		decode_string(d, address, room);
}

void decode_bpf_numa_node(struct decoder *d, uint64_t node)
{
	emit_unsigned(d->out, node);
	if (node == UINT32_MAX)
		emit_hint(d->out, "NUMA_NO_NODE");
}

/* Nanoseconds since boot. */
void decode_bpf_load_time(struct decoder *d, uint64_t time)
{
	struct bytes fact;

	emit_unsigned(d->out, time);
	if (!d->source->fact(d->source, FACT_BOOT_TIME, 0, &fact))
		return;

	uint64_t boot = storage_load(sizeof(uint64_t), fact, 0);
	uint64_t seconds = time / NANOSECONDS + (boot + time % NANOSECONDS) / NANOSECONDS;

	emit_date_note(d, (int64_t)seconds, 0, 0);
}

static bool is_text(struct bytes bytes, const char *text)
{
	return bytes.length == strlen(text) && memcmp(bytes.data, text, bytes.length) == 0;
}

static enum object_kind object_kind(struct decoder *d, int32_t fd)
{
	struct bytes path;

	if (fd < 0 || !d->source->fact(d->source, FACT_FD_PATH, (uint64_t)fd, &path))
		return OBJECT_OTHER;
	if (is_text(path, "anon_inode:bpf-map"))
		return OBJECT_MAP;
	return is_text(path, "anon_inode:bpf-prog") ? OBJECT_PROGRAM : OBJECT_OTHER;
}

static void save_object_info(struct decoder *d, struct bytes attr)
{
	enum object_kind kind = object_kind(d, (int32_t)FIELD(d, attr, bpf_get_info, bpf_fd));
	struct fetched info;

	if (kind == OBJECT_OTHER || !fetch_struct(d, FIELD(d, attr, bpf_get_info, _info),
						  FIELD(d, attr, bpf_get_info, _info_len), &info))
		return;
	save_part(d, info.bytes);
	d->saved[SAVED_OBJECT_KIND] = kind;
}

void decode_bpf_object_info(struct decoder *d, remote_ptr address, uint64_t size)
{
	enum object_kind kind = (enum object_kind)d->saved[SAVED_OBJECT_KIND];
	struct fetched info;

	if (kind == OBJECT_OTHER || !fetch_struct(d, address, size, &info)) {
		emit_unread(d->out, address);
		return;
	}
	emit_begin(d->out, GROUP_STRUCT);

	size_t known = emit_result_fields(d, &object_layouts[kind], saved_part(d, SAVED_INFO),
					  info.bytes, size);
	emit_extra_data(d, info.bytes, known, size);
	emit_end(d->out);
}

struct link_kind {
	const char *member; /* NULL if it is anonymous. */
	const struct type *type;
};

static struct link_kind link_kind(const struct decoder *d, uint64_t attach_type, uint64_t flags)
{
	switch (attach_type) {
	case K_BPF_TRACE_FENTRY:
	case K_BPF_TRACE_FEXIT:
	case K_BPF_TRACE_FSESSION:
	case K_BPF_MODIFY_RETURN:
	case K_BPF_LSM_MAC:
		return (struct link_kind){"tracing", TYPE(d, bpf_tracing_link)};
	case K_BPF_TRACE_FENTRY_MULTI:
	case K_BPF_TRACE_FEXIT_MULTI:
	case K_BPF_TRACE_FSESSION_MULTI:
		return (struct link_kind){"tracing_multi", TYPE(d, bpf_tracing_multi_link)};
	case K_BPF_TRACE_ITER:
		return (struct link_kind){NULL, TYPE(d, bpf_iter_link)};
	case K_BPF_PERF_EVENT:
		return (struct link_kind){"perf_event", TYPE(d, bpf_perf_event_link)};
	case K_BPF_TRACE_KPROBE_MULTI:
		return (struct link_kind){"kprobe_multi", TYPE(d, bpf_kprobe_multi_link)};
	case K_BPF_TRACE_UPROBE_MULTI:
		return (struct link_kind){"uprobe_multi", TYPE(d, bpf_uprobe_multi_link)};
	case K_BPF_NETFILTER:
		return (struct link_kind){"netfilter", TYPE(d, bpf_netfilter_link)};
	case K_BPF_TCX_INGRESS:
	case K_BPF_TCX_EGRESS:
		return (struct link_kind){"tcx", TYPE(d, bpf_ordered_link)};
	case K_BPF_NETKIT_PRIMARY:
	case K_BPF_NETKIT_PEER:
		return (struct link_kind){"netkit", TYPE(d, bpf_ordered_link)};
	}
	if (!constant_name(TABLE(d, bpf_cgroup_attach_type), attach_type))
		return (struct link_kind){NULL, NULL};
	if (flags & (K_BPF_F_BEFORE | K_BPF_F_AFTER))
		return (struct link_kind){"cgroup", TYPE(d, bpf_ordered_link)};
	return (struct link_kind){NULL, TYPE(d, bpf_btf_link)};
}

static void begin_member(struct decoder *d, const char *member)
{
	if (!member)
		return;
	emit_key(d->out, member);
	emit_begin(d->out, GROUP_STRUCT);
}

static void end_member(struct decoder *d, const char *member)
{
	if (member)
		emit_end(d->out);
}

/* Returns the size that is known. */
static size_t emit_link_details(struct decoder *d, struct bytes attr, size_t size)
{
	struct link_kind kind = link_kind(d, FIELD(d, attr, bpf_link_create, attach_type),
					  FIELD(d, attr, bpf_link_create, flags));

	if (!kind.type)
		return SIZE(d, bpf_link_create);

	/* Only this kind has grown. */
	if (kind.type == TYPE(d, bpf_uprobe_multi_link) &&
	    size <= OFFSET(d, bpf_uprobe_multi_link, path_fd))
		attr.length = OFFSET(d, bpf_uprobe_multi_link, path_fd);
	begin_member(d, kind.member);
	decode_fields(d, kind.type, attr);
	end_member(d, kind.member);
	return kind.type->size;
}

static bool is_batch(uint32_t command)
{
	return command >= K_BPF_MAP_LOOKUP_BATCH && command <= K_BPF_MAP_DELETE_BATCH;
}

static void end_attr(struct decoder *d, const struct layout *layout, struct bytes attr,
		     size_t known, size_t size)
{
	end_member(d, layout->member);
	emit_extra_data(d, attr, known, size);
	emit_end(d->out);
}

/* False if more is to come on exit. */
static bool emit_request(struct decoder *d, uint32_t command, struct bytes attr, size_t size)
{
	const struct layout *layout = &layouts[command];
	size_t known = version_size(layout, size);

	save_part(d, attr);
	emit_begin(d->out, GROUP_STRUCT);
	begin_member(d, layout->member);
	if (layout->request)
		decode_fields(d, type_in(d, layout->request), slice(attr, 0, known));
	if (command == K_BPF_LINK_CREATE && size > known)
		known = emit_link_details(d, attr, size);
	if (command == K_BPF_OBJ_GET_INFO_BY_FD && !d->options->abbreviate)
		save_object_info(d, attr);
	if (layout->result && size > layout->result_offset)
		return false;
	end_attr(d, layout, attr, known, size);
	return !is_batch(command);
}

static void emit_result(struct decoder *d, uint32_t command, remote_ptr address, size_t size)
{
	const struct layout *layout = &layouts[command];
	struct bytes before = saved_part(d, SAVED_ATTR);
	struct fetched attr;
	bool is_readable = fetch_struct(d, address, size, &attr);

	if (is_batch(command)) {
		if (is_readable && FIELD(d, before, bpf_batch_count, count) !=
					   FIELD(d, attr.bytes, bpf_batch_count, count)) {
			emit_mark(d->out, MARK_CHANGED);
			decode_in_place(d, TYPE(d, bpf_batch_result), attr.bytes);
		}
	} else if (is_readable) {
		size_t known = emit_result_fields(d, layout, before, attr.bytes, size);

		end_attr(d, layout, attr.bytes, known, size);
	} else {
		emit_mark(d->out, MARK_UNREADABLE);
		end_attr(d, layout, before, 0, 0);
	}
}

/* Without an attribute, only injection can have made the call succeed. */
void decode_bpf_new_fd(struct decoder *d, uint64_t result)
{
	if (d->saved_bytes.length)
		decode_fd(d, result);
	else
		emit_unsigned(d->out, result);
}

bool decode_bpf_attr(struct decoder *d)
{
	uint32_t command = (uint32_t)d->call->args[0];
	remote_ptr address = d->call->args[1];
	size_t size = (uint32_t)d->call->args[2];
	struct fetched attr;

	if (d->exiting) {
		emit_result(d, command, address, size);
		return true;
	}
	emit_key(d->out, "attr");
	if (command < ARRAY_LENGTH(layouts) && fetch_struct(d, address, size, &attr))
		return emit_request(d, command, attr.bytes, size);
	emit_unread(d->out, address);
	return true;
}
