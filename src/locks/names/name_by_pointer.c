#include "locks/names/lookup.h"

#include "base/memory.h"
#include "locks/names/reach.h"

#define POINTER_LIMIT 4
#define FRAME_LIMIT 64
#define FILE_LIMIT 8
#define LOCAL_WORK 20000
#define GLOBAL_WORK 100000
#define HURRIED_WORK 500

#define AUTO_REACH __attribute__((cleanup(reach_release)))

struct file_list {
	struct loaded_file files[FILE_LIMIT];
	struct debug_info *infos[FILE_LIMIT];
	size_t count;
};

static void add_file(struct file_list *list, const struct loaded_file *file,
		     struct debug_info *info)
{
	for (size_t i = 0; i < list->count; i++) {
		if (list->infos[i] == info)
			return;
	}
	if (!info || list->count == FILE_LIMIT)
		return;
	list->files[list->count] = *file;
	list->infos[list->count++] = info;
}

static void add_executable(const struct lookup *lookup, struct file_list *list)
{
	struct address_space *space = lookup->waiter->space;
	struct loaded_file file;

	for (size_t i = 0; i < list->count; i++) {
		if (list->files[i].is_permanent)
			return;
	}
	if (loaded_file_of_code(space, address_space_entry_point(space), &file))
		add_file(list, &file, debug_info_of(space, lookup->waiter->waiter, &file));
}

static size_t count_locals(const struct frames *thread, struct described_frame frames[FRAME_LIMIT],
			   size_t *frame_count)
{
	size_t total = 0;

	*frame_count = 0;
	for (size_t i = 0; i < min_u64(thread->states.count, FRAME_LIMIT); i++) {
		if (frames_describe(thread, i, &frames[*frame_count]))
			total += frames[(*frame_count)++].locals->count;
	}
	return total;
}

/* A member's name says more than a pointer to the lock itself, such as a wrapper's parameter. */
static unsigned merit(const struct candidate *candidate)
{
	return 1 + (candidate->member ? 4 : 0) + (candidate->fit == FIT_LOCK ? 8 : 0) +
	       (candidate->is_by_size ? 0 : 2);
}

/* Whether both can be true of what is at the address. */
static bool candidates_agree(const struct candidate *a, const struct candidate *b)
{
	if ((a->fit == FIT_WORD && !a->member) || (b->fit == FIT_WORD && !b->member))
		return true;
	if (a->member && b->member && strcmp(a->member, b->member) != 0)
		return false;
	/* A std::mutex holds a pthread_mutex_t. */
	return a->lock.at == b->lock.at &&
	       (a->lock.type->size == b->lock.type->size || !a->member || !b->member);
}

/* A path that is left from a freed object sees another struct there, and nothing says which. */
static bool all_agree(const struct reach *reach, const struct candidate *earlier)
{
	for (size_t i = 0; i < reach->candidate_count; i++) {
		if (earlier->fit && !candidates_agree(&reach->candidates[i], earlier))
			return false;
		for (size_t j = 0; j < i; j++) {
			if (!candidates_agree(&reach->candidates[i], &reach->candidates[j]))
				return false;
		}
	}
	return true;
}

/* Returns whether a longer path could be no better. */
static bool keep_best_local(const struct reach *reach, struct candidate *best)
{
	for (size_t i = 0; i < reach->candidate_count; i++) {
		if (!best->fit || merit(&reach->candidates[i]) > merit(best))
			*best = reach->candidates[i];
	}
	return best->fit && best->member && !best->is_by_size;
}

/* The searches return false if paths disagree, and leave BEST without a fit if there is none. */
static bool search_locals(const struct lookup *lookup, const struct frames *thread,
			  struct candidate *best, struct file_list *files)
{
	struct described_frame frames[FRAME_LIMIT];
	AUTO_REACH struct reach reach = {.sought = lookup->sought};
	size_t frame_count, total = count_locals(thread, frames, &frame_count);
	AUTO_FREE struct place *places = xcalloc(total + 1, sizeof *places);
	struct place *place = places;

	for (const struct described_frame *frame = frames; frame < frames + frame_count; frame++) {
		add_file(files, &frame->file, frame->info);
		for (size_t i = 0; i < frame->locals->count; i++) {
			const struct local *local = &frame->locals->locals[i];

			if (!local->is_unset && (local->type->contents & HOLDS_POINTER) &&
			    frames_locate(frame, local, place))
				reach_add(&reach,
					  &(struct root){frame->info, frame->file, .local = local,
							 .frame = frame->index},
					  (struct object){local->type, place++, 0, NO_STEP});
		}
	}
	lookup->sought->work_left = lookup->is_hurried ? HURRIED_WORK : LOCAL_WORK;
	for (unsigned depth = 0; depth < POINTER_LIMIT && reach_further(&reach); depth++) {
		if (!all_agree(&reach, best))
			return false;
		if (keep_best_local(&reach, best))
			break;
	}
	return true;
}

/* The holder has locked it, and so is likely to have a pointer. It is not stopped for this. */
static bool search_holder(const struct lookup *lookup, struct candidate *best)
{
	const struct waiter_view *waiter = lookup->waiter->waiter;
	struct frames frames = {lookup->waiter->space, waiter, .states = {0}};
	struct unwind_registers registers;
	struct candidate found = {0};

	if (!waiter->holder || waiter->holder == waiter->tid ||
	    !threads_get_registers(waiter, waiter->holder, &registers))
		return true;
	unwinder_capture_states(lookup->unwinder, frames.space, waiter->holder, &registers,
				waiter->memory, &frames.states);

	bool agree = search_locals(lookup, &frames, &found, &(struct file_list){0});
	free(frames.states.frames);
	if (agree && found.member && found.fit == FIT_LOCK &&
	    threads_is_at(waiter, waiter->holder, registers.value[registers.sp],
			  registers.value[registers.ip])) {
		agree = !best->fit || candidates_agree(best, &found);
		*best = found;
		best->root.is_holders = true;
	}
	return agree;
}

static bool may_replace(const struct candidate *global, const struct candidate *local)
{
	if (!local->fit)
		return true;
	/* What only a size makes an array of locks may be a struct that begins with one. */
	return global->fit >= local->fit &&
	       (global->member || !global->is_by_size || !local->member);
}

/* NULL if none may replace LOCAL. */
static const struct candidate *best_global(const struct reach *reach, const struct candidate *local,
					   bool *is_ambiguous)
{
	const struct candidate *best = NULL;

	for (size_t i = 0; i < reach->candidate_count; i++) {
		const struct candidate *candidate = &reach->candidates[i];

		if (may_replace(candidate, local) && (!best || merit(candidate) > merit(best)))
			best = candidate;
	}
	/* Of two globals that lead there alike, one may be left from a freed object. */
	for (size_t i = 0; best && i < reach->candidate_count; i++) {
		const struct candidate *other = &reach->candidates[i];

		if (other->root.global != best->root.global && merit(other) == merit(best))
			*is_ambiguous = true;
	}
	return best;
}

static void add_globals(const struct lookup *lookup, struct reach *reach,
			const struct loaded_file *file, struct debug_info *info)
{
	lookup_extend_index(lookup, info);
	lookup->finding->is_provisional |= !info->index.is_complete;
	for (size_t i = 0;
	     i < info->index.global_count && (long)reach->count < lookup->sought->work_left &&
	     lock_search_has_time(lookup->sought);
	     i++) {
		struct global *global = &info->index.globals[i];
		const struct type *type = debug_info_global_type(info, global);

		if ((type->contents & HOLDS_POINTER) && dwarf_diename(&global->die))
			reach_add(
				reach, &(struct root){info, *file, .global = global},
				(struct object){type, NULL, global->address + file->bias, NO_STEP});
	}
}

/* Replaces BEST, a local's path or none, with a global's. */
static bool search_globals(const struct lookup *lookup, const struct file_list *files,
			   struct candidate *best)
{
	AUTO_REACH struct reach reach = {.sought = lookup->sought};

	lookup->sought->work_left = lookup->is_hurried ? HURRIED_WORK : GLOBAL_WORK;
	for (size_t i = 0; i < files->count; i++)
		add_globals(lookup, &reach, &files->files[i], files->infos[i]);
	for (unsigned depth = 0; depth < POINTER_LIMIT && reach_further(&reach); depth++) {
		bool is_ambiguous = false;
		const struct candidate *global = best_global(&reach, best, &is_ambiguous);

		if (!all_agree(&reach, best))
			return false;
		if (global) {
			*best = is_ambiguous ? *best : *global;
			return true;
		}
	}
	lookup->finding->is_provisional |= lookup->is_hurried && lookup->sought->work_left <= 0;
	return true;
}

/* In clang's lambdas, what was captured is a member of an unnamed class. */
static bool is_closure(const struct root *root)
{
	const struct type *type = root->local->type;

	return strcmp(root->local->name, "this") == 0 && type->kind == TYPE_POINTER &&
	       !type_target(&root->info->types, type)->name;
}

static void name_root(struct finding *finding, const struct root *root)
{
	if (root->global) {
		finding->origin = VARIABLE_FROM_GLOBAL;
		/* It may be left dangling, which only shows once another path leads there. */
		finding->is_provisional = true;
		die_index_add_name(&root->info->index, &root->global->die, &finding->name,
				   &finding->function);
		finding_set_file(finding, &root->file);
		return;
	}

	Dwarf_Die function = root->local->function;

	finding->origin = VARIABLE_FROM_LOCAL;
	buffer_printf(&finding->name, "%.*s", NAME_PART_LIMIT,
		      is_closure(root) ? "" : root->local->name);
	die_index_add_name(&root->info->index, &function, &finding->function, NULL);
	finding->is_for_one_wait = root->is_holders;
	finding->local = root->local;
	finding->frame = root->frame;
	finding->debug_info_id = root->info->id;
}

bool name_by_pointer(const struct lookup *lookup)
{
	struct file_list files = {0};
	struct candidate best = {0};

	if (!search_locals(lookup, lookup->waiter, &best, &files) ||
	    (!best.member && !lookup->is_hurried && !search_holder(lookup, &best)))
		return false;
	if (lookup->is_hurried && best.member) {
		lookup->finding->is_provisional = true;
	} else {
		add_executable(lookup, &files);
		if (!search_globals(lookup, &files, &best))
			return false;
	}
	if (!best.fit)
		return false;
	name_root(lookup->finding, &best.root);
	finding_set_lock(lookup->finding, lookup->sought, &best.lock, best.fit);
	return true;
}
