#include "perf/sampled_source.h"

#include "proc/memory.h"

/* No frame is this large, so an address further up is not on the stack. */
#define FRAME_SIZE_LIMIT (UINT64_C(64) << 20)

static struct sampled_source *sampled_of(struct source *source)
{
	return CONTAINER_OF(source, struct sampled_source, source);
}

static bool holds(const struct named_region *item, remote_ptr address)
{
	return item->region.start <= address && address < item->region.end;
}

/* What does not change while it is mapped: code, and the tables of a file that cannot be opened. */
static size_t read_lasting(struct sampled_source *sampled, remote_ptr sp, remote_ptr address,
			   void *into, size_t length)
{
	struct mapping_history *history = &sampled->process->history;
	const struct named_region *item = mapping_history_find(history, address);

	if (!item || !(item->region.inode || item->region.executable) || holds(item, sp) ||
	    strcmp(item->name, "[stack]") == 0 ||
	    !mapping_history_still_holds(history, item, address))
		return 0;
	return remote_read(history->tid, address, into,
			   address < sp ? min_u64(length, sp - address) : length);
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct sampled_source *sampled = sampled_of(source);
	remote_ptr sp = sampled->registers.value[sampled->registers.sp];
	uint64_t depth = address - sp;

	if (depth < sampled->copy.length) {
		length = min_u64(length, sampled->copy.length - depth);
		memcpy(into, sampled->copy.data + depth, length);
		return length;
	}

	size_t count = read_lasting(sampled, sp, address, into, length);
	sampled->wanted_more_stack |= !count && depth < FRAME_SIZE_LIMIT;
	return count;
}

static const struct stack *unwind_copy(struct source *source)
{
	struct sampled_source *sampled = sampled_of(source);
	struct watched_process *process = sampled->process;

	if (sampled->stack.count)
		return &sampled->stack;
	sampled->stack =
		*unwinder_capture_copy(sampled->unwinder, process->space, process->history.tid,
				       &sampled->registers, source, false);
	if (sampled->stack.end == STACK_BROKEN && sampled->wanted_more_stack)
		sampled->stack.end = STACK_CUT_SHORT;
	return &sampled->stack;
}

void sampled_source_init(struct sampled_source *sampled, struct unwinder *unwinder,
			 struct watched_process *process, struct bytes copy)
{
	*sampled = (struct sampled_source){
		.source = {.read = read_memory, .fact = source_knows_no_fact, .stack = unwind_copy},
		.unwinder = unwinder,
		.process = process,
		.copy = copy,
	};
}
