#include "locks/variables.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/memory.h"
#include "locks/names/lookup.h"

#include <inttypes.h>

#define ENTRY_LIMIT 16384
#define NARROWING_WORK 100000
/* Beyond a first credit, searches get one part in SHARE of the time. */
#define SHARE 20
#define CREDIT_NS ((int64_t)(500 * NS_PER_MS))
/* More than this is the reading of a file, which happens once. */
#define CHARGE_LIMIT_NS (50 * NS_PER_MS)
#define RETRY_DOUBLING_LIMIT 12
#define SITE_SLOTS 1024
#define LOCKS_PER_SITE 32

struct entry {
	uint64_t space_id, stack_hash; /* The hash is 0 if the name is for any waiter. */
	remote_ptr word;
	struct finding finding;
	uint64_t retry_at; /* Of a provisional finding. */
	unsigned retries;
	bool was_cut_short; /* By the time limit. */
	pid_t newest_waiter;
};

struct variables {
	struct unwinder *unwinder;
	struct map entries;
	struct stack_hints hints;
	struct frames waiter;
	struct lock_search sought;
	uint8_t locks_by_site[SITE_SLOTS]; /* Counted up to LOCKS_PER_SITE. */
	int64_t credit;
	uint64_t credited_at;
};

struct variables *variables_new(struct unwinder *unwinder)
{
	struct variables *variables = xcalloc(1, sizeof *variables);

	variables->unwinder = unwinder;
	variables->credit = CREDIT_NS;
	return variables;
}

static void free_entry(void *entry)
{
	if (entry)
		finding_release(&((struct entry *)entry)->finding);
	free(entry);
}

void variables_free(struct variables *variables)
{
	if (!variables)
		return;
	map_release(&variables->entries, free_entry);
	stack_hints_release(&variables->hints);
	free(variables->waiter.states.frames);
	free(variables->sought.paths.steps);
	free(variables);
}

static uint64_t key_of(const struct entry *entry)
{
	return hash_mix(hash_mix(hash_mix(0, entry->word), entry->space_id), entry->stack_hash);
}

static struct entry *find_entry(const struct variables *variables, const struct entry *like)
{
	struct entry *entry = map_get(&variables->entries, key_of(like));

	return entry && entry->word == like->word && entry->space_id == like->space_id &&
			       entry->stack_hash == like->stack_hash
		       ? entry
		       : NULL;
}

static int64_t credit_at(struct variables *variables, uint64_t now)
{
	variables->credit += (int64_t)((now - variables->credited_at) / SHARE);
	if (variables->credit > CREDIT_NS)
		variables->credit = CREDIT_NS;
	variables->credited_at = now;
	return variables->credit;
}

/* A new thread often means new work, on new objects. Half the credit is kept for first looks. */
static bool is_due(struct variables *variables, const struct entry *entry)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);

	return (now >= entry->retry_at || variables->waiter.waiter->tid > entry->newest_waiter) &&
	       credit_at(variables, now) > CREDIT_NS / 2;
}

static bool is_usable(struct variables *variables, const struct entry *entry)
{
	return entry && !entry->finding.is_for_one_wait &&
	       !(entry->finding.is_provisional && is_due(variables, entry)) &&
	       finding_still_holds(&entry->finding, &variables->waiter, entry->word);
}

/* Takes over FRESH's finding, which took COST to find. */
static struct entry *keep(struct variables *variables, struct entry *fresh, uint64_t cost)
{
	const struct entry *old = find_entry(variables, fresh);
	struct entry *entry = xcalloc(1, sizeof *entry);

	if (old && old->finding.is_provisional)
		fresh->retries = (unsigned)min_u64(old->retries + 1, RETRY_DOUBLING_LIMIT);
	fresh->newest_waiter = variables->waiter.waiter->tid;
	if (old && old->newest_waiter > fresh->newest_waiter)
		fresh->newest_waiter = old->newest_waiter;
	fresh->retry_at = clock_ns(CLOCK_MONOTONIC) + (cost << fresh->retries);
	*entry = *fresh;
	free_entry(map_remove(&variables->entries, key_of(entry)));
	if (variables->entries.count == ENTRY_LIMIT)
		map_release(&variables->entries, free_entry);
	map_put(&variables->entries, key_of(entry), entry);
	return entry;
}

/* Returns a hash of where the waiter is, which is not 0. */
static uint64_t unwind_waiter(struct variables *variables)
{
	struct frames *frames = &variables->waiter;
	const struct waiter_view *waiter = frames->waiter;
	uint64_t hash = 0;

	frames->states.count = 0;
	if (waiter->registers)
		unwinder_capture_states(variables->unwinder, frames->space, waiter->tid,
					waiter->registers, waiter->memory, &frames->states);
	for (size_t i = 0; i < frames->states.count; i++)
		hash = hash_mix(hash_mix(hash, frames->states.frames[i].ip),
				(uintptr_t)frames->states.frames[i].frame);
	return hash | 1;
}

static void name_mapping(struct finding *finding, const struct loaded_file *file, remote_ptr word,
			 const char *region_name)
{
	const struct region *region = &finding->region;
	struct buffer *name = &finding->name;

	finding->origin = VARIABLE_MAPPING;
	finding->is_provisional = true;
	if (file)
		buffer_printf(name, "%s+%#" PRIx64, base_name(file->module->path),
			      word - file->bias);
	else if (finding->thread)
		buffer_printf(name, "[stack of %d]", finding->thread);
	else if (region->inode && strcmp(region_name, "/dev/zero (deleted)") == 0)
		buffer_add_text(name, "[shared]");
	else if (region->inode && *region_name == '/')
		buffer_printf(name, "%s+%#" PRIx64, base_name(region_name),
			      word - region->start + region->offset);
	else if (region->end || *region_name)
		buffer_add_text(name, *region_name ? region_name : "[anon]");
	else
		buffer_add_text(name, "[unmapped]");
}

static void find_name(struct variables *variables, const struct lookup *lookup)
{
	struct address_space *space = lookup->waiter->space;
	struct finding *finding = lookup->finding;
	remote_ptr word = lookup->sought->word;
	AUTO_BUFFER struct buffer region_name = {0};
	struct region region = {0};
	struct loaded_file file;
	bool is_static = loaded_file_of_data(space, word, &file);

	if (is_static && name_static(lookup, &file))
		return;

	bool is_mapped = address_space_region(space, word, &region, &region_name);
	if (is_mapped && !is_static &&
	    name_on_stack(lookup, &variables->hints, &region, buffer_string(&region_name)))
		return;
	finding->depends_on_stack = true;
	if (is_mapped && name_by_pointer(lookup))
		return;
	/* Nothing else is ever put where the heap is. */
	if (is_mapped && strcmp(buffer_string(&region_name), "[heap]") != 0)
		finding->region = region;
	name_mapping(finding, is_static ? &file : NULL, word, buffer_string(&region_name));
}

/* Code that meets one new lock after another gets a tenth of the first credit for them. */
static bool must_hurry(struct variables *variables, const struct entry *fresh, uint64_t now)
{
	uint8_t *met = &variables->locks_by_site[(fresh->stack_hash >> 1) % SITE_SLOTS];
	int64_t credit = credit_at(variables, now);

	if (!variables->waiter.waiter->limit || find_entry(variables, fresh))
		return credit <= 0;
	if (*met == LOCKS_PER_SITE)
		return credit <= CREDIT_NS - CREDIT_NS / 10;
	++*met;
	return credit <= 0;
}

static struct entry *look_up(struct variables *variables, struct entry *fresh)
{
	const struct waiter_view *waiter = variables->waiter.waiter;
	uint64_t start = clock_ns(CLOCK_MONOTONIC), cpu_start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct lock_search *sought = &variables->sought;
	struct lookup lookup = {variables->unwinder, &variables->waiter, sought,
				must_hurry(variables, fresh, start), &fresh->finding};

	sought->memory = waiter->memory;
	sought->word_size = waiter->registers ? abi_word_size(variables->waiter.states.abi)
					      : sizeof(remote_ptr);
	sought->word = fresh->finding.object = fresh->word;
	sought->paths.count = 0;
	sought->work_left = NARROWING_WORK;
	sought->deadline_ns = waiter->limit ? waiter->limit->deadline_ns : 0;
	find_name(variables, &lookup);
	if (waiter->limit) {
		waiter->limit->was_missed |= !lock_search_has_time(sought);
		fresh->was_cut_short = waiter->limit->was_missed;
		fresh->finding.is_provisional |= fresh->was_cut_short;
	}

	/* Names should not get worse because the machine is busy. */
	uint64_t cpu = min_u64(clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_start, CHARGE_LIMIT_NS);
	uint64_t cost = min_u64(clock_ns(CLOCK_MONOTONIC) - start, cpu + PATIENCE_NS);

	variables->credit -= (int64_t)cost;
	if (!fresh->finding.depends_on_stack)
		fresh->stack_hash = 0;
	return keep(variables, fresh, cost);
}

static const char *text_or_null(struct buffer *text)
{
	return text->length ? buffer_string(text) : NULL;
}

struct variable variables_name_lock(struct variables *variables, const struct waiter_view *waiter,
				    remote_ptr word)
{
	variables->waiter.waiter = waiter;
	variables->waiter.space = unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);

	struct entry like = {.space_id = address_space_id(variables->waiter.space), .word = word};
	struct entry *entry = find_entry(variables, &like);

	if (!is_usable(variables, entry)) {
		like.stack_hash = unwind_waiter(variables);
		entry = find_entry(variables, &like);
		if (!is_usable(variables, entry))
			entry = look_up(variables, &like);
	}

	if (waiter->limit)
		waiter->limit->was_missed |= entry->was_cut_short;

	struct finding *finding = &entry->finding;
	return (struct variable){
		finding->origin, buffer_string(&finding->name), text_or_null(&finding->function),
		finding->thread, text_or_null(&finding->type),  finding->object};
}

void variables_prepare(struct variables *variables, const struct waiter_view *waiter)
{
	struct address_space *space =
		unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);
	struct loaded_file file;

	if (loaded_file_of_code(space, address_space_entry_point(space), &file)) {
		module_tables_data_symbols(&file.module->tables);
		debug_info_of(space, waiter, &file);
	}
}

size_t variables_inlined_at(struct variables *variables, const struct waiter_view *waiter,
			    remote_ptr code, const struct frame *frames[INLINE_DEPTH_LIMIT])
{
	struct address_space *space =
		unwinder_visit(variables->unwinder, waiter->tid, waiter->memory);
	struct frame_pool *pool = &address_space_modules(space)->frames;
	struct inlined_call calls[INLINE_DEPTH_LIMIT];
	struct loaded_file file;
	struct debug_info *info = loaded_file_of_code(space, code, &file)
					  ? debug_info_of(space, waiter, &file)
					  : NULL;
	size_t count =
		info ? source_table_inlined_calls(info->sources, code - file.bias, calls) : 0;

	for (size_t i = 0; i < count; i++) {
		const char *name = calls[count - 1 - i].function;

		frames[i] = frame_pool_get(
			pool,
			&(struct frame){.module = file.module->path,
					.symbol = name ? frame_pool_symbol(pool, name, strlen(name))
						       : NULL,
					.inlined = true});
	}
	return count;
}
