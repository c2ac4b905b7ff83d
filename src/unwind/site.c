#include "unwind/site.h"

#include "base/memory.h"
#include "unwind/rule_libdw.h"
#include "unwind/rule_libunwind.h"

/* The few instructions at a program's entry point often have no table. */
#define ENTRY_CODE_SIZE 96
#define EPILOGUE_STEP_LIMIT 4096

struct module_sites {
	struct map by_place; /* By offset and arrival. */
	uint32_t edition;
	bool knows_runtime;
	enum runtime_kind runtime;
};

struct site_cache {
	struct module_set *modules;
	struct unw_addr_space *libunwind;
	struct module_sites *by_module; /* By its id. */
	size_t module_count, capacity;
};

/* An ip that has not been seen before. */
struct new_site {
	struct module *module;
	const struct unwind_registers *roles;
	struct source *memory;
	remote_ptr ip;
	uint64_t offset;
	enum arrival arrival;
	enum runtime_kind runtime;
};

struct site_cache *site_cache_new(struct module_set *modules)
{
	struct site_cache *cache = xcalloc(1, sizeof *cache);

	cache->modules = modules;
	cache->libunwind = libunwind_open();
	return cache;
}

static void free_site(void *site)
{
	rule_free(((struct site *)site)->rule);
	free(site);
}

void site_cache_free(struct site_cache *cache)
{
	for (size_t i = 0; i < cache->module_count; i++)
		map_release(&cache->by_module[i].by_place, free_site);
	free(cache->by_module);
	libunwind_close(cache->libunwind);
	free(cache);
}

static struct rule *rule_from_go(const struct new_site *at, uint64_t address)
{
	int32_t word_size = (int32_t)abi_word_size(at->roles->abi);
	struct go_code code;

	if (!go_table_find(at->module->tables.go, address, &code) ||
	    code.frame_size > (uint32_t)(INT32_MAX - word_size))
		return NULL;

	/* With a link register, a frame begins with it. Otherwise the call has pushed it. */
	int32_t size = (int32_t)code.frame_size + (at->roles->link ? 0 : word_size);
	struct frame_shape shape = {.cfa_register = at->roles->sp,
				    .cfa_offset = size,
				    .saved = (uint64_t)(size > 0) << at->roles->ip};

	shape.saved_at[at->roles->ip] = at->roles->link ? -size : -word_size;
	return rule_from_shape(&shape, at->roles);
}

static struct rule *rule_at(struct site_cache *cache, const struct new_site *at, uint64_t offset)
{
	const struct image *image = at->module->tables.image;
	uint64_t address;

	/* A process can switch modes, and run a file's code as what it is not. */
	if (!image || !image_code_address(image, offset, &address) ||
	    abi_of_elf_machine(image->header.e_machine) != at->roles->abi)
		return NULL;

	struct rule *rule = rule_from_libunwind(cache->libunwind, image, address);
	if (!rule)
		rule = rule_from_libdw(image, address, at->roles);
	return rule ? rule : rule_from_go(at, address);
}

static struct rule *find_rule(struct site_cache *cache, const struct new_site *at)
{
	struct rule *rule = rule_at(cache, at, at->offset - (at->arrival != ARRIVAL_INTERRUPTED));

	/* glibc's table for clone ends just before the system call, as it is wrong in the child. */
	if (!rule && at->arrival != ARRIVAL_RETURN &&
	    arch_of(at->roles->abi)->follows_syscall(at->memory, at->ip))
		rule = rule_at(cache, at,
			       at->offset - arch_abi(at->roles->abi)->call_instruction.length - 1);
	return rule;
}

static struct frame find_frame(struct site_cache *cache, const struct new_site *at,
			       bool is_signal_frame)
{
	if (at->arrival == ARRIVAL_RETURN)
		return module_frame(cache->modules, at->module, at->offset - !is_signal_frame);

	struct frame frame = module_frame(cache->modules, at->module, at->offset);
	if (at->arrival == ARRIVAL_INTERRUPTED || (frame.symbol && frame.symbol_offset))
		return frame;

	/* A system call that ends its function belongs to that one, not to the next. */
	struct frame before = module_frame(cache->modules, at->module, at->offset - 1);
	return frame.symbol || before.symbol ? before : frame;
}

static bool is_go_function(const struct frame *frame, const char *name)
{
	size_t length = strlen(name);

	return frame->symbol && strncmp(frame->symbol, name, length) == 0 &&
	       (!frame->symbol[length] || strcmp(frame->symbol + length, ".abi0") == 0);
}

/* Go's tables give these functions callers that they do not have. */
static enum way_out correct_for_go(const struct frame *frame, enum way_out way_out)
{
	static const struct {
		const char *name;
		enum way_out way_out;
	} special[] = {
		{"runtime.goexit", WAY_NONE_NEEDED},
		{"runtime.mcall", WAY_NONE_NEEDED}, /* The scheduler, which works for no one. */
		{"runtime.mstart", WAY_NONE_NEEDED},
		{"runtime.rt0_go", WAY_NONE_NEEDED},
		{"runtime.asmcgocall", WAY_GO_FOREIGN_CALL},
		{"runtime.cgocallback", WAY_GO_CALLBACK},
		{"runtime.morestack", WAY_GO_GROWTH},
		{"runtime.nanotime1", WAY_FRAME_POINTER},
		{"runtime.systemstack", WAY_GO_SYSTEM_STACK},
		{"runtime.walltime", WAY_FRAME_POINTER},
		{"time.now", WAY_FRAME_POINTER},
	};

	for (size_t i = 0; i < ARRAY_LENGTH(special); i++) {
		if (is_go_function(frame, special[i].name))
			return special[i].way_out;
	}
	return way_out;
}

static bool is_entry_code(const struct image *image, const struct frame *frame)
{
	if (!image || !image->header.e_entry)
		return false;
	if (frame->symbol)
		return frame->offset - frame->symbol_offset == image->header.e_entry;
	return frame->offset - image->header.e_entry < ENTRY_CODE_SIZE;
}

/* START is that of the function, or 0. */
static struct rule *rule_from_code(const struct new_site *at, remote_ptr start)
{
	const struct arch *arch = arch_of(at->roles->abi);
	bool has_called = at->arrival == ARRIVAL_RETURN;
	struct frame_shape shape;

	if (arch->shape_from_epilogue(at->memory, at->ip, has_called, EPILOGUE_STEP_LIMIT,
				      &shape) ||
	    ((start || has_called) && arch->shape_from_prologue(at->memory, start, at->ip, &shape)))
		return rule_from_shape(&shape, at->roles);
	return NULL;
}

static enum way_out way_without_table(const struct new_site *at, const struct frame *frame,
				      struct rule **rule)
{
	const struct arch *arch = arch_of(at->roles->abi);
	const struct image *image = at->module->tables.image;
	remote_ptr start =
		frame->symbol ? site_frame_address(at->ip, frame) - frame->symbol_offset : 0;

	if (is_entry_code(image, frame))
		return WAY_NONE_NEEDED;
	/* V8's own code always has one, and does not keep to the ABI. */
	if (at->runtime == RUNTIME_JAVASCRIPT ||
	    (start && arch->has_frame_pointer &&
	     arch->has_frame_pointer(at->memory, at->roles->abi, start, at->ip)))
		return WAY_FRAME_POINTER;
	if (!image || at->roles->abi != arch->native)
		return start ? WAY_FRAMELESS : WAY_UNKNOWN;
	*rule = rule_from_code(at, start);
	return !*rule ? WAY_FRAMELESS : (*rule)->is_outermost ? WAY_NONE_NEEDED : WAY_READ_RULE;
}

/* A handler has faked a call, after it has pushed the link register of the interrupted code. */
static struct rule *rule_of_injected_call(const struct unwind_registers *roles, int32_t frame_size)
{
	const int32_t pushed = 16;
	struct frame_shape shape = {.cfa_register = roles->sp,
				    .cfa_offset = frame_size + pushed,
				    .saved = UINT64_C(1) << roles->link | (uint64_t)(frame_size > 0)
										  << roles->ip};

	shape.saved_at[roles->link] = -pushed;
	shape.saved_at[roles->ip] = -shape.cfa_offset;

	struct rule *rule = rule_from_shape(&shape, roles);
	rule->is_signal_frame = true;
	return rule;
}

/* With a link register, Go's frame pointer lies below its frame, and is of no use. */
static void correct_for_go_with_link(const struct new_site *at, const struct frame *frame,
				     struct site *site)
{
	/* The first has a frame of C's. The second never returns in the new thread. */
	if (is_go_function(frame, "crosscall2") || is_go_function(frame, "runtime.clone")) {
		rule_free(site->rule);
		site->rule = rule_from_code(at, 0);
		site->way_out = site->rule || !is_go_function(frame, "runtime.clone")
					? WAY_READ_RULE
					: WAY_NONE_NEEDED;
	} else if (site->rule && (is_go_function(frame, "runtime.asyncPreempt") ||
				  is_go_function(frame, "runtime.sigpanic"))) {
		struct rule *rule = rule_of_injected_call(at->roles, site->rule->cfa_offset);

		rule_free(site->rule);
		site->rule = rule;
	} else if (site->way_out == WAY_FRAME_POINTER && site->rule) {
		site->way_out = WAY_READ_RULE;
		if (site->rule->cfa_offset && !is_go_function(frame, "time.now"))
			site->rule->cfa_register =
				arch_of(at->roles->abi)->runtimes.go_clock_sp_register;
	}
}

static struct site *site_with_frames(struct site_cache *cache, const struct new_site *at,
				     const struct frame *frame)
{
	const struct frame *frames[FRAMES_AT_ADDRESS_LIMIT];
	/* The line of a system call is that of its instruction, not of the next. */
	bool is_past_call =
		at->arrival == ARRIVAL_SYSCALL && site_frame_address(at->ip, frame) == at->ip;
	size_t count = module_tables_add_source(&at->module->tables, &cache->modules->frames,
						cache->modules->detail, *frame,
						frame->offset - is_past_call, frames);
	struct site *site = xcalloc(1, sizeof *site + count * sizeof(const struct frame *));

	site->is_generated = !at->module->tables.image;
	site->frame_count = count;
	memcpy(site->frames, frames, count * sizeof(const struct frame *));
	return site;
}

static struct site *site_new(struct site_cache *cache, const struct new_site *at)
{
	struct rule *rule = find_rule(cache, at);
	/* Go's tables describe its signal return as an ordinary function. */
	bool is_signal_return = (!rule || (at->module->tables.go && !rule->is_signal_frame)) &&
				arch_of(at->roles->abi)
					->find_signal_context(at->memory, at->roles->abi, at->ip,
							      at->arrival == ARRIVAL_SYSCALL,
							      &(struct signal_context){0});

	if (is_signal_return) {
		rule_free(rule);
		rule = NULL;
	}

	struct frame frame = find_frame(cache, at, rule ? rule->is_signal_frame : is_signal_return);
	struct site *site = site_with_frames(cache, at, &frame);

	site->rule = rule;
	site->runtime = at->runtime;

	if (rule)
		site->way_out = rule->is_outermost ? WAY_NONE_NEEDED : WAY_RULE;
	else
		site->way_out = is_signal_return ? WAY_SIGNAL_CONTEXT
						 : way_without_table(at, &frame, &site->rule);
	site->way_out = correct_for_go(&frame, site->way_out);
	if (at->roles->link && at->runtime == RUNTIME_GO)
		correct_for_go_with_link(at, &frame, site);
	return site;
}

static struct module_sites *sites_of(struct site_cache *cache, const struct module *module)
{
	while (cache->module_count <= module->id) {
		cache->by_module = array_grow(cache->by_module, cache->module_count,
					      &cache->capacity, sizeof *cache->by_module);
		cache->by_module[cache->module_count++] = (struct module_sites){0};
	}

	struct module_sites *sites = &cache->by_module[module->id];
	if (sites->edition != module->edition) {
		map_release(&sites->by_place, free_site);
		sites->edition = module->edition;
	}
	return sites;
}

const struct site *site_cache_find(struct site_cache *cache, struct address_space *space,
				   const struct cursor *cursor, remote_ptr ip, enum arrival arrival)
{
	struct mapping *mapping = address_space_find(space, ip - (arrival != ARRIVAL_INTERRUPTED));
	if (!mapping)
		return NULL;

	struct module_sites *sites = sites_of(cache, mapping->module);
	uint64_t offset = ip - mapping->bias;
	uint64_t key = offset * ARRIVAL_COUNT + arrival;
	struct site *site = map_get(&sites->by_place, key);

	if (!site) {
		address_space_load(space, mapping);
		if (!sites->knows_runtime)
			sites->runtime = runtime_in(mapping->module);
		sites->knows_runtime = true;
		site = site_new(cache, &(struct new_site){mapping->module, &cursor->registers,
							  cursor->stack->memory, ip, offset,
							  arrival, sites->runtime});
		map_put(&sites->by_place, key, site);
	}
	return site;
}
