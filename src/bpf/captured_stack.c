/* Unwinds the copy of a stack, with the mappings that its process had at the time. */
#include <sys/auxv.h>

#include "arch/registers.h"
#include "bpf/captured_source.h"
#include "proc/memory.h"
#include "unwind/unwinder.h"

bool captured_source_registers(const struct captured_source *captured,
			       struct unwind_registers *registers)
{
	const struct chunk *chunk = chunks_find_kind(&captured->chunks, CHUNK_REGISTERS);
	struct registers words = {0};

	if (!chunk)
		return false;
	memcpy(words.words, chunk_contents(chunk), chunk->length);
	arch_unwind_registers(&words, registers);
	return true;
}

/* Every native process has the vDSO that we have. Generated code is only in the process. */
static size_t read_code(struct captured_source *captured, const struct named_region *mapping,
			remote_ptr address, void *into, size_t length)
{
	struct bpf_thread *thread = captured->thread;
	size_t got = 0;

	length = min_u64(length, mapping->region.end - address);
	if (strcmp(mapping->name, "[vdso]") == 0 && abi_is_native(thread->abi)) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel gives it. */
		memcpy(into,
		       (const uint8_t *)getauxval(AT_SYSINFO_EHDR) +
			       (address - mapping->region.start),
		       length);
		return length;
	}
	if (mapping->region.inode)
		got = mapped_bytes_read(&captured->files, thread->tid, mapping,
					captured->realtime_ns, address, into, length);
	if (!got && mapping_history_still_holds(&thread->process->history, mapping, address))
		got = remote_read(thread->tid, address, into, length);
	return got;
}

size_t captured_stack_read(struct source *for_unwinder, remote_ptr address, void *into,
			   size_t length)
{
	struct captured_source *captured =
		CONTAINER_OF(for_unwinder, struct captured_source, for_unwinder);
	struct mapping_history *history = &captured->thread->process->history;
	size_t got = captured_source_copy(captured, address, into, length);

	if (got)
		return got;

	const struct named_region *mapping = mapping_history_find(history, address);

	if (mapping && mapping->region.executable && strcmp(mapping->name, "[stack]") != 0)
		return read_code(captured, mapping, address, into, length);
	got = block_cache_read(&captured->heap, address, into, length);
	if (got)
		return got;
	/* The tables of a file that has been deleted are only in the process. */
	mapping = mapping_history_find_later(history, address);
	if (mapping && mapping->region.inode && !mapping->region.writable)
		return remote_read(captured->thread->tid, address, into, length);
	captured->wanted_more_stack |= captured->record->flags & RING_INCOMPLETE;
	return 0;
}

static void put_kernel_frames_first(struct captured_source *captured)
{
	struct buffer *list = &captured->frames;

	list->length = 0;
	kernel_frames_add(captured->kernel_frames, call_waits_frames(&captured->thread->waits),
			  list);
	buffer_add(list, captured->stack.frames,
		   captured->stack.count * sizeof(const struct frame *));
	captured->stack.frames = (const struct frame *const *)list->data;
	captured->stack.count = list->length / sizeof(const struct frame *);
}

const struct stack *captured_stack_unwind(struct source *source)
{
	struct captured_source *captured = CONTAINER_OF(source, struct captured_source, source);
	struct bpf_thread *thread = captured->thread;
	struct bpf_process *process = thread->process;
	struct unwind_registers registers;

	if (captured->stack.count)
		return &captured->stack;
	if (!process->space || !captured_source_registers(captured, &registers))
		return NULL;
	process->history.is_partial =
		captured->record->flags & RING_HAS_SIBLINGS && !captured->threads->has_all_siblings;
	mapping_history_advance(&process->history, thread->tid, captured->record->time_ns);
	process->oracle.realtime_ns = captured->realtime_ns;
	captured->wanted_more_stack = false;
	captured->heap.fetched = 0;
	captured->stack = *unwinder_capture_copy(captured->threads->unwinder, process->space,
						 thread->tid, &registers, &captured->for_unwinder,
						 captured->threads->can_wait &&
							 captured->record->flags & RING_INCOMPLETE);
	if (captured->stack.end == STACK_BROKEN && captured->wanted_more_stack)
		captured->stack.end = STACK_CUT_SHORT;
	if (captured->kernel_frames && captured->record->kind == RING_ENTRY)
		put_kernel_frames_first(captured);
	return &captured->stack;
}
