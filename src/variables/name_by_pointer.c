#include "variables/lookup.h"

#include "base/memory.h"
#include "variables/rivals.h"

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

/* Two pointers of one frame that see different structs there: one dangles, and nothing says which.
 */
static bool is_contested(const struct reach *reach, const struct candidate *best)
{
	for (size_t i = 0; i < reach->candidate_count; i++) {
		const struct candidate *other = &reach->candidates[i];

		if (other->root.frame == best->root.frame && merit(other) == merit(best) &&
		    best->member && other->member && strcmp(other->member, best->member) != 0)
			return true;
	}
	return false;
}

/* Returns whether a longer path could be no better. */
static bool keep_best_local(const struct reach *reach, struct candidate *best)
{
	for (size_t i = 0; i < reach->candidate_count; i++) {
		if (!best->fit || merit(&reach->candidates[i]) > merit(best))
			*best = reach->candidates[i];
	}
	if (is_contested(reach, best)) {
		*best = (struct candidate){0};
		return true;
	}
	return best->fit && best->member && !best->is_by_size;
}

/* Leaves BEST without a fit if there is none. Lists the files of the frames. */
static void search_locals(const struct lookup *lookup, const struct frames *thread,
			  struct candidate *best, struct file_list *files)
{
	struct described_frame frames[FRAME_LIMIT];
	AUTO_REACH struct reach reach = {.quest = lookup->quest};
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
	lookup->quest->work_left = lookup->is_hurried ? HURRIED_WORK : LOCAL_WORK;
	for (unsigned depth = 0; depth < POINTER_LIMIT && reach_further(&reach); depth++) {
		if (keep_best_local(&reach, best))
			break;
	}
}

/* The holder has locked it, and so is likely to have a pointer. It is not stopped for this. */
static void search_holder(const struct lookup *lookup, struct candidate *best)
{
	const struct waiter_view *waiter = lookup->waiter->waiter;
	struct frames frames = {lookup->waiter->space, waiter, .states = {0}};
	struct unwind_registers registers;
	struct candidate found = {0};

	if (!waiter->holder || waiter->holder == waiter->tid ||
	    !threads_get_registers(waiter, waiter->holder, &registers))
		return;
	unwinder_capture_states(lookup->unwinder, frames.space, waiter->holder, &registers,
				waiter->memory, &frames.states);
	search_locals(lookup, &frames, &found, &(struct file_list){0});
	free(frames.states.frames);
	if (found.member && found.fit == FIT_LOCK &&
	    threads_is_at(waiter, waiter->holder, registers.value[registers.sp],
			  registers.value[registers.ip])) {
		*best = found;
		best->root.is_holders = true;
	}
}

static bool may_replace(const struct candidate *global, const struct candidate *local)
{
	if (!local->fit)
		return true;
	/* What only a size makes an array of locks may be a struct that begins with one. */
	return global->fit >= local->fit &&
	       (global->member || !global->is_by_size || !local->member);
}

/* Keeps those of the highest merit that may replace LOCAL. Returns how many. */
static size_t keep_best_globals(const struct lookup *lookup, struct reach *reach,
				const struct candidate *local)
{
	size_t kept = 0;

	for (size_t i = 0; i < reach->candidate_count; i++) {
		struct candidate candidate = reach->candidates[i];

		if (rivals_dangles(lookup, &candidate, local) || !may_replace(&candidate, local) ||
		    (kept && merit(&candidate) < merit(reach->candidates)))
			continue;
		if (kept && merit(&candidate) > merit(reach->candidates))
			kept = 0;
		reach->candidates[kept++] = candidate;
	}
	return kept;
}

static void add_globals(const struct lookup *lookup, struct reach *reach,
			const struct loaded_file *file, struct debug_info *info)
{
	lookup_extend_index(lookup, info);
	lookup->finding->is_provisional |= !info->index.is_complete;
	for (size_t i = 0;
	     i < info->index.global_count && (long)reach->count < lookup->quest->work_left; i++) {
		struct global *global = &info->index.globals[i];
		const struct type *type = debug_info_global_type(info, global);

		if ((type->contents & HOLDS_POINTER) && dwarf_diename(&global->die))
			reach_add(
				reach, &(struct root){info, *file, .global = global},
				(struct object){type, NULL, global->address + file->bias, NO_STEP});
	}
}

/* Replaces BEST, a local's path or none, with a global's. */
static void search_globals(const struct lookup *lookup, const struct file_list *files,
			   struct candidate *best)
{
	AUTO_REACH struct reach reach = {.quest = lookup->quest};

	lookup->quest->work_left = lookup->is_hurried ? HURRIED_WORK : GLOBAL_WORK;
	for (size_t i = 0; i < files->count; i++)
		add_globals(lookup, &reach, &files->files[i], files->infos[i]);
	for (unsigned depth = 0; depth < POINTER_LIMIT && reach_further(&reach); depth++) {
		size_t found = reach.candidate_count,
		       count = keep_best_globals(lookup, &reach, best);

		if (count) {
			const struct candidate *chosen =
				rivals_choose(lookup, reach.candidates, count, best->fit);

			if (chosen)
				*best = *chosen;
			return;
		}
		/* The holder's pointer is as likely to dangle as the global that it contradicts. */
		if (found && best->root.is_holders && !candidates_agree(reach.candidates, best)) {
			*best = (struct candidate){0};
			return;
		}
	}
	lookup->finding->is_provisional |= lookup->is_hurried && lookup->quest->work_left <= 0;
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

	search_locals(lookup, lookup->waiter, &best, &files);
	if (!best.member && !lookup->is_hurried)
		search_holder(lookup, &best);
	if (lookup->is_hurried && best.member) {
		lookup->finding->is_provisional = true;
	} else {
		add_executable(lookup, &files);
		search_globals(lookup, &files, &best);
	}
	if (!best.fit)
		return false;
	name_root(lookup->finding, &best.root);
	finding_set_lock(lookup->finding, lookup->quest, &best.lock, best.fit);
	return true;
}
