#include "tracer/live_source.h"

#include "arch/registers.h"
#include "base/memory.h"
#include "facts/facts.h"
#include "proc/entry.h"
#include "proc/memory.h"
#include "proc/residency.h"

#define LONGEST_THREAD_NAME 15
#define SMALLEST_UNCACHED_READ 64
#define SMALLEST_STACK_READ 1024
#define BLOCKS_WORTH_ONE_READ 4
#define TRIES_SKIPPED_AFTER_FAILURE 64

static struct live_source *live_of(struct source *source)
{
	return CONTAINER_OF(source, struct live_source, source);
}

static size_t read_directly(struct source *source, remote_ptr address, void *into, size_t length)
{
	return remote_read(CONTAINER_OF(source, struct live_source, uncached)->tid, address, into,
			   length);
}

static size_t read_memory(struct source *source, remote_ptr address, void *into, size_t length)
{
	return block_cache_read(&live_of(source)->cache, address, into, length);
}

static bool find_fact(struct source *source, enum fact_kind kind, uint64_t key, struct bytes *value)
{
	struct live_source *live = live_of(source);

	if (kind == FACT_PID_NAME && !key && live->supplied_name) {
		*value = (struct bytes){(const uint8_t *)live->supplied_name,
					strnlen(live->supplied_name, LONGEST_THREAD_NAME)};
		return value->length;
	}
	if (kind == FACT_CPU_TIME && live->supplied_cpu_ns) {
		*value = (struct bytes){(const uint8_t *)live->supplied_cpu_ns, sizeof(uint64_t)};
		return *live->supplied_cpu_ns;
	}
	/* The selection and each sink tend to ask the same, in turn. */
	if (!live->fact_is_current || live->fact_kind != kind || live->fact_key != key) {
		live->fact_is_known = fact_look_up(live->tid, kind, key, &live->fact);
		live->fact_is_current = true;
		live->fact_kind = kind;
		live->fact_key = key;
	}
	*value = buffer_bytes(&live->fact);
	return live->fact_is_known;
}

/* The unwinder asks once for just what it needs, which whole blocks would only add to. */
static size_t read_uncached(struct source *source, remote_ptr address, void *into, size_t length)
{
	struct live_source *live = CONTAINER_OF(source, struct live_source, for_unwinder);

	if (length < (live->likely_count ? SMALLEST_STACK_READ : SMALLEST_UNCACHED_READ))
		return read_memory(&live->source, address, into, length);
	return remote_read(live->tid, address, into, length);
}

/* Most code unwinds from the ip and the sp, and asking for the other registers costs a call. */
static const struct stack *try_without_registers(struct live_source *live)
{
	const struct stop *stop = live->entry;
	struct unwind_registers start;

	if (!stop || !abi_is_native(stop->abi))
		return NULL;
	if (live->tries_to_skip) {
		live->tries_to_skip--;
		return NULL;
	}
	arch_unwind_registers_of_sleeper(stop->abi, stop->instruction_pointer, stop->stack_pointer,
					 stop->entry.args, &start);

	const struct stack *stack =
		unwinder_try_capture(live->unwinder, live->tid, &start, &live->for_unwinder);
	live->tries_to_skip = stack ? 0 : TRIES_SKIPPED_AFTER_FAILURE;
	return stack;
}

static const struct stack *unwind_from(struct live_source *live,
				       const struct unwind_registers *start)
{
	return unwinder_capture(live->unwinder, live->tid, start, &live->for_unwinder);
}

static const struct stack *unwind(struct live_source *live)
{
	struct registers registers;
	struct unwind_registers start;

	if (live->stack_start)
		return unwind_from(live, live->stack_start);

	const struct stack *stack = try_without_registers(live);
	if (stack || arch_get_registers(live->tid, &registers) < 0)
		return stack;
	arch_unwind_registers(&registers, &start);
	return unwind_from(live, &start);
}

static const struct stack *capture_stack(struct source *source)
{
	struct live_source *live = live_of(source);

	if (live->stack || !live->unwinder)
		return live->stack;
	/* An interpreter's frames are all over its heap, and mostly where they were the last time.
	 */
	if (live->likely_count && live->likely_tid == live->tid)
		block_cache_adopt(&live->cache, live->likely_blocks,
				  remote_read_pieces(live->tid, live->likely_blocks,
						     live->likely_count, CACHED_BLOCK_SIZE,
						     live->cache.blocks));
	live->stack = unwind(live);
	live->likely_tid = live->tid;
	live->likely_count = live->cache.fetched < BLOCKS_WORTH_ONE_READ
				     ? 0
				     : block_cache_list(&live->cache, live->likely_blocks);
	/* That would claim that no code is mapped there. */
	if (live->stack && live->stack->count && !live->stack->frames[0]->module &&
	    (remote_memory_is_closed(live->tid) || !proc_is_usable()))
		live->stack = NULL;
	return live->stack;
}

void live_source_init(struct live_source *live, const struct unwind_options *stacks)
{
	*live = (struct live_source){
		.source = {.read = read_memory,
			   .fact = find_fact,
			   .stack = capture_stack,
			   .is_stopped_thread = true},
		.for_unwinder = {.read = read_uncached},
		.uncached = {.read = read_directly},
		.cache.memory = &live->uncached,
		.unwinder = stacks ? unwinder_new(stacks) : NULL,
	};
}

void live_source_release(struct live_source *live)
{
	if (live->unwinder)
		unwinder_free(live->unwinder);

	buffer_release(&live->fact);
	block_cache_release(&live->cache);
}

void live_source_supply_name(struct live_source *live, const char *name)
{
	live->supplied_name = name;
}

void live_source_forget(struct live_source *live, pid_t tid)
{
	if (live->unwinder)
		unwinder_forget(live->unwinder, tid);

	residency_forget(tid);
}
