#include "locks/names/finding.h"

#include "base/memory.h"
#include "locks/names/threads.h"

#include <inttypes.h>
#include <sched.h>

void finding_release(struct finding *finding)
{
	buffer_release(&finding->name);
	buffer_release(&finding->function);
	buffer_release(&finding->type);
	free(finding->clues);
	*finding = (struct finding){0};
}

void finding_add_clue(struct finding *finding, struct clue clue)
{
	finding->clues = array_grow(finding->clues, finding->clue_count, &finding->clue_capacity,
				    sizeof clue);
	finding->clues[finding->clue_count++] = clue;
}

void finding_set_file(struct finding *finding, const struct loaded_file *file)
{
	finding->file = *file;
	finding->edition = file->module->edition;
}

void finding_set_lock(struct finding *finding, const struct lock_search *sought,
		      const struct object *lock, enum fit fit)
{
	const struct step *steps = sought->paths.steps;

	paths_spell(&sought->paths, lock->step, &finding->name);
	for (uint32_t at = lock->step; at != NO_STEP; at = steps[at].before) {
		if (steps[at].clue.size)
			finding_add_clue(finding, steps[at].clue);
	}
	finding->object = fit >= FIT_WORD ? lock->at : sought->word;
	if (fit >= FIT_WORD && lock->type->name)
		buffer_printf(&finding->type, "%.*s", NAME_PART_LIMIT, lock->type->name);
	if (finding->object != lock->at)
		buffer_printf(&finding->name, "+%#" PRIx64, finding->object - lock->at);
}

static bool has_same_file(const struct finding *finding, struct address_space *space)
{
	const struct loaded_file *then = &finding->file;
	struct loaded_file now;

	if (!then->module)
		return true;
	return then->module->edition == finding->edition &&
	       (then->is_permanent || (loaded_file_of_code(space, then->code, &now) &&
				       now.module == then->module && now.bias == then->bias));
}

static bool has_same_region(const struct finding *finding, struct address_space *space,
			    remote_ptr word)
{
	const struct region *then = &finding->region;
	struct region now;

	/* Anonymous memory has too vague a name to be worth a listing. */
	if (!then->end || (!then->inode && !address_space_can_query(space)))
		return true;
	return address_space_region(space, word, &now, NULL) &&
	       (now.start == then->start || now.end == then->end) && now.inode == then->inode &&
	       now.device == then->device;
}

static bool has_same_clues(const struct finding *finding, const struct frames *waiter)
{
	struct source *memory = waiter->waiter->memory;
	struct described_frame frame;
	struct place place = {0};

	if (finding->local && (finding->frame >= waiter->states.count ||
			       !frames_describe(waiter, finding->frame, &frame) ||
			       frame.info->id != finding->debug_info_id ||
			       !frames_locate(&frame, finding->local, &place)))
		return false;
	for (size_t i = 0; i < finding->clue_count; i++) {
		const struct clue *clue = &finding->clues[i];
		uint64_t value;
		bool is_read =
			clue->is_in_local
				? place_read_number(&place, memory, clue->at, clue->size, &value)
				: memory_read_number(memory, clue->at, clue->size, &value);

		if (!is_read || value != clue->value)
			return false;
	}
	return true;
}

static bool has_same_thread(const struct finding *finding, const struct waiter_view *waiter)
{
	if (finding->thread_sp)
		return threads_is_at(waiter, finding->thread, finding->thread_sp,
				     finding->thread_ip);
	/* The cheapest call that tells whether a thread exists. */
	return !finding->thread || finding->thread == waiter->tid ||
	       sched_getscheduler(finding->thread) >= 0;
}

bool finding_still_holds(const struct finding *finding, const struct frames *waiter,
			 remote_ptr word)
{
	return has_same_file(finding, waiter->space) && has_same_clues(finding, waiter) &&
	       has_same_region(finding, waiter->space, word) &&
	       has_same_thread(finding, waiter->waiter);
}
