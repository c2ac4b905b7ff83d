#include "bpf/captured_source.h"

#include "bpf/file_facts.h"
#include "decode/decode.h"
#include "facts/facts.h"
#include "proc/entry.h"
#include "proc/memory.h"

#define PAGE_STEP 4096

static struct captured_source *captured_of(struct source *source)
{
	return CONTAINER_OF(source, struct captured_source, source);
}

/* The sequel */

static bool is_sequel(const struct captured_source *captured, const struct ring_head *head)
{
	bool is_own = head->tid == captured->thread->tid || head->tid == captured->record->tid;

	if (head->kind == RING_EXEC)
		return head->pid == captured->record->pid;
	if (!is_own || head->kind >= RING_SWITCH_OUT ||
	    (head->kind >= RING_SUBMISSION && head->kind <= RING_LOSS) ||
	    head->flags & (RING_IGNORED | RING_FATAL | RING_ADOPTED))
		return false;
	/* Not the entry itself, nor the mappings that come just before its exit. */
	return head->serial != captured->record->serial &&
	       (head->kind != RING_MAPPINGS || head->flags & RING_NEW_IMAGE);
}

static void note_sequel(struct sequel *sequel, const struct ring_record *record)
{
	struct bytes chunks = ring_chunks(record);

	if (!(record->head->flags & RING_HAS_PIECES) && record->head->kind != RING_PIECE)
		sequel->pieces.length = 0;
	buffer_add(&sequel->pieces, chunks.data, chunks.length);
	if (record->head->kind == RING_PIECE)
		return;
	sequel->is_found = true;
	sequel->is_exit = record->head->kind == RING_EXIT;
	sequel->stops = sequel->is_exit && record->head->flags & RING_STOPS;
	sequel->has_failed =
		sequel->is_exit && ((const struct ring_exit *)record->head)->result < 0;
	sequel->chunks = (struct chunks){buffer_bytes(&sequel->pieces), 0};
}

/* NULL while the thread is still in its call. */
static struct sequel *find_sequel(struct captured_source *captured)
{
	struct sequel *sequel = &captured->sequel;
	uint64_t end = ring_end(captured->ring);
	struct ring_record record;

	if (!sequel->position) {
		sequel->position = captured->ring->position;
		sequel->pieces.length = 0;
		sequel->is_found = false;
	}
	while (!sequel->is_found && ring_look(captured->ring, sequel->position, end, &record)) {
		sequel->position = record.end;
		if (is_sequel(captured, record.head))
			note_sequel(sequel, &record);
	}
	return sequel->is_found ? sequel : NULL;
}

static bool is_incomplete(const struct captured_source *captured)
{
	return captured->record && captured->record->flags & RING_INCOMPLETE;
}

/* Whether the thread has run none of its code since the event, and has the same memory. */
static bool has_stood_still(struct captured_source *captured)
{
	if (captured->record->kind != RING_ENTRY)
		return captured->record->flags & RING_STOPS;

	const struct sequel *sequel = find_sequel(captured);
	bool execs = call_has(&captured->thread->call, CALL_EXECS);

	return sequel ? sequel->stops && (!execs || sequel->has_failed) : !execs;
}

/* Memory */

static size_t copy_from(const struct chunk *chunk, remote_ptr address, void *into, size_t length)
{
	uint64_t skip = address - chunk->key;

	if (chunk->kind == CHUNK_FAULT)
		return 0;
	length = min_u64(length, chunk->length - skip);
	memcpy(into, (const uint8_t *)chunk_contents(chunk) + skip, length);
	return length;
}

size_t captured_source_copy(struct captured_source *captured, remote_ptr address, void *into,
			    size_t length)
{
	size_t done = 0;

	for (size_t part = 1; part && done < length; done += part) {
		const struct chunk *chunk =
			chunks_find_memory(&captured->chunks, address + done, false);

		part = chunk ? copy_from(chunk, address + done, (uint8_t *)into + done,
					 length - done)
			     : 0;
	}
	return done;
}

size_t captured_source_read_live(struct captured_source *captured, remote_ptr address, void *into,
				 size_t length)
{
	if (!is_incomplete(captured) || !has_stood_still(captured))
		return 0;
	length = remote_read(captured->thread->tid, address, into, length);
	return has_stood_still(captured) ? length : 0;
}

static size_t read_pristine(struct captured_source *captured, const struct chunk *cold,
			    remote_ptr address, void *into, size_t length)
{
	AUTO_BUFFER struct buffer name = {0};

	struct named_region mapping = chunks_read_region(&captured->chunks, cold, &name);

	if (mapping.region.inode)
		return mapped_bytes_read(&captured->files, captured->thread->tid, &mapping,
					 captured->realtime_ns, address, into, length);
	memset(into, 0, length);
	return length;
}

/* A part of a read, up to the end of a page at most. */
struct part {
	size_t length;
	bool ends_read; /* At a fault, or at the NUL of a string. */
};

static struct part part_from(const struct chunk *chunk, remote_ptr address, void *into,
			     size_t length)
{
	size_t got = copy_from(chunk, address, into, length);

	return (struct part){got, !got || (chunk->kind == CHUNK_STRING && got < length)};
}

static struct part read_late(struct captured_source *captured, remote_ptr address, void *into,
			     size_t length)
{
	struct sequel *sequel = captured->record->kind == RING_ENTRY ? find_sequel(captured) : NULL;
	bool has_exit = sequel && sequel->is_exit;
	/* An exit's plan reads what the kernel may have written. */
	bool is_overwritten = has_exit && chunks_find_memory(&sequel->chunks, address, false);
	const struct chunk *retry = has_exit && !is_overwritten
					    ? chunks_find_memory(&sequel->chunks, address, true)
					    : NULL;

	length = min_u64(length, PAGE_STEP - address % PAGE_STEP);

	const struct chunk *cold = chunks_find_pristine(&captured->chunks, address);
	bool is_constant =
		cold && !((const struct captured_region *)chunk_contents(cold))->is_writable;
	size_t got = cold && !(retry && is_constant)
			     ? read_pristine(captured, cold, address, into, length)
			     : 0;

	if (!got && retry)
		return part_from(retry, address, into, length);
	if (got || is_overwritten)
		return (struct part){got, false};
	got = captured_source_read_live(captured, address, into, length);
	/* A stopped tracee can be read, so there the failure is the address's. */
	return (struct part){got, !got && (sequel ? sequel->stops && has_stood_still(captured)
						  : captured->record->flags & RING_STOPS)};
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct captured_source *captured = captured_of(source);
	struct part part = {0};
	size_t done = 0;

	for (; done < length; done += part.length) {
		const struct chunk *chunk =
			chunks_find_memory(&captured->chunks, address + done, false);
		uint8_t *rest = (uint8_t *)into + done;

		if (chunk)
			part = part_from(chunk, address + done, rest, length - done);
		else if (part.ends_read)
			break;
		else
			part = is_incomplete(captured)
				       ? read_late(captured, address + done, rest, length - done)
				       : (struct part){0};
		if (!part.length) {
			source->misses += !part.ends_read && address + done >= PAGE_STEP;
			break;
		}
	}
	return done;
}

static size_t read_leniently(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct captured_source *captured =
		CONTAINER_OF(source, struct captured_source, with_live_memory);
	size_t done = captured_source_copy(captured, address, into, length);

	/* An unwinder asks for more of the stack than there is. */
	if (done == length || (done && length >= PAGE_STEP))
		return done;
	return done + remote_read(captured->thread->tid, address + done, (uint8_t *)into + done,
				  length - done);
}

/* Facts */

static bool find_file_fact(struct captured_source *captured, enum fact_kind kind, uint64_t key)
{
	uint32_t fd = kind == FACT_CWD ? (uint32_t)WORKING_DIRECTORY : (uint32_t)key;
	bool is_foreign = key >> 32 && (int64_t)key > 0;
	const struct chunk *file = is_foreign ? NULL : chunks_find_file(&captured->chunks, fd);
	const struct call *call = &captured->thread->call;

	/* With -y a netlink socket is captured twice, and only the second time with its family. */
	for (const struct chunk *later = file; kind == FACT_NETLINK_FAMILY && later;
	     later = chunks_next(&captured->chunks, later)) {
		if (later->kind == CHUNK_FILE && later->key == fd &&
		    file_fact(&captured->chunks, later, kind, &captured->fact))
			return true;
	}
	if (file)
		return file_fact(&captured->chunks, file, kind, &captured->fact);
	if (!is_incomplete(captured))
		return false;

	/* The call may have closed or replaced it since its entry. */
	bool is_stable = captured->record->kind != RING_ENTRY || is_foreign ||
			 captured->record->flags & RING_ADOPTED ||
			 call_has(call, CALL_KEEPS_PATHS) ||
			 (call->syscall && !(call->syscall->classes & (CLASS_DESC | CLASS_FILE)));

	return is_stable && has_stood_still(captured) &&
	       fact_look_up(captured->thread->tid, kind, key, &captured->fact) &&
	       has_stood_still(captured);
}

static bool find_name(struct captured_source *captured, pid_t pid)
{
	const struct bpf_thread *viewer = captured->thread;
	const struct bpf_thread *named =
		!pid ? viewer
		: viewer->is_in_other_pid_namespace
			? NULL
			: map_get(&captured->threads->by_tid, (uint64_t)pid);

	if ((!pid || named) && *named->name) {
		buffer_add_text(&captured->fact, named->name);
		return true;
	}
	/* The viewer may have ended. */
	if (pid && !viewer->is_in_other_pid_namespace)
		return fact_look_up(pid, FACT_PID_NAME, 0, &captured->fact);
	return fact_look_up(viewer->tid, FACT_PID_NAME, (uint64_t)pid, &captured->fact);
}

static bool look_up(struct captured_source *captured, enum fact_kind kind, uint64_t key)
{
	const struct bpf_thread *thread = captured->thread;

	switch (kind) {
	case FACT_FD_PATH:
	case FACT_CWD:
	case FACT_SOCKET_PROTOCOL:
	case FACT_NETLINK_FAMILY:
	case FACT_SOCKET_ENDS:
	case FACT_FD_DEVICE:
	case FACT_FD_INFO:
	case FACT_NAMED_DELETED:
	case FACT_FD_CREATED:
		return find_file_fact(captured, kind, key);
	case FACT_CPU_TIME:
		if (!thread->last_cpu_ns)
			return fact_look_up(thread->tid, kind, key, &captured->fact);
		buffer_add(&captured->fact, &thread->last_cpu_ns, sizeof thread->last_cpu_ns);
		return true;
	case FACT_PID_NAME:
		return find_name(captured, (pid_t)key);
	case FACT_PROCESS_ID:
		buffer_add(&captured->fact, &thread->process->pid, sizeof(pid_t));
		return true;
	case FACT_INTERFACE_NAME:
		return fact_look_up(thread->is_in_our_network ? PROC_SELF : thread->tid, kind, key,
				    &captured->fact);
	case FACT_SHARES_PIDS:
		return !thread->is_in_other_pid_namespace;
	case FACT_OUR_PID:
	case FACT_OUR_PGID:
	case FACT_OUR_SID:
		return thread->is_in_other_pid_namespace &&
		       fact_look_up(thread->tid, kind, key, &captured->fact);
	default:
		return fact_look_up(thread->tid, kind, key, &captured->fact);
	}
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct captured_source *captured = captured_of(source);

	captured->fact.length = 0;

	bool is_known = look_up(captured, kind, key);

	*value = buffer_bytes(&captured->fact);
	return is_known;
}

static bool find_fact_leniently(struct source *source, enum fact_kind kind, uint64_t key,
				struct bytes *value)
{
	return find_fact(&CONTAINER_OF(source, struct captured_source, with_live_memory)->source,
			 kind, key, value);
}

static size_t read_beyond_copy(struct source *source, remote_ptr address, void *into, size_t length)
{
	return captured_source_read_live(CONTAINER_OF(source, struct captured_source, beyond_copy),
					 address, into, length);
}

void captured_source_init(struct captured_source *captured, const struct ring *ring,
			  struct thread_table *threads, struct kernel_frames *kernel_frames)
{
	*captured = (struct captured_source){
		.source = {.read = read_memory, .fact = find_fact, .stack = captured_stack_unwind},
		.for_unwinder = {.read = captured_stack_read},
		.with_live_memory = {.read = read_leniently, .fact = find_fact_leniently},
		.beyond_copy = {.read = read_beyond_copy},
		.heap.memory = &captured->beyond_copy,
		.ring = ring,
		.threads = threads,
		.kernel_frames = kernel_frames,
	};
}

void captured_source_rest(struct captured_source *captured)
{
	mapped_bytes_rest(&captured->files);
}

void captured_source_release(struct captured_source *captured)
{
	captured_source_rest(captured);
	buffer_release(&captured->sequel.pieces);
	buffer_release(&captured->fact);
	buffer_release(&captured->frames);
	block_cache_release(&captured->heap);
}
