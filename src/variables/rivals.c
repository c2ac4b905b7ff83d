#include "variables/rivals.h"

#include "base/hash.h"
#include "unwind/x86.h"

#define FRAME_LIMIT 64

bool candidates_agree(const struct candidate *a, const struct candidate *b)
{
	if ((a->fit == FIT_WORD && !a->member) || (b->fit == FIT_WORD && !b->member))
		return true;
	if (a->member && b->member && strcmp(a->member, b->member) != 0)
		return false;
	/* A std::mutex holds a pthread_mutex_t. */
	return a->lock.at == b->lock.at &&
	       (a->lock.type->size == b->lock.type->size || !a->member || !b->member);
}

/* How far back, in the code that led to the wait, the candidate's global was last named. */
static uint64_t distance_of_mention(const struct lookup *lookup, const struct candidate *candidate)
{
	const struct frame_states *states = &lookup->waiter->states;
	const struct step *steps = lookup->quest->paths.steps;
	remote_ptr variable = candidate->root.global->address + candidate->root.file.bias,
		   pointer = variable;

	for (uint32_t at = candidate->lock.step; at != NO_STEP; at = steps[at].before)
		pointer = steps[at].clue.size ? steps[at].clue.at : pointer;
	for (size_t i = 0; i < min_u64(states->count, FRAME_LIMIT); i++) {
		const struct frame_state *frame = &states->frames[i];
		size_t back = frame->function
				      ? x86_last_mention(lookup->quest->memory, frame->function,
							 frame->ip, pointer)
				      : 0;

		if (back)
			return (uint64_t)i << 32 | back;
	}
	return UINT64_MAX;
}

static uint64_t hash_path(const struct paths *paths, const struct candidate *candidate)
{
	uint64_t hash = candidate->root.global->address;

	for (uint32_t at = candidate->lock.step; at != NO_STEP; at = paths->steps[at].before)
		hash = hash_mix(hash, paths->steps[at].clue.at);
	return hash;
}

static bool is_in_history(const struct path_history *history, uint64_t path)
{
	for (size_t i = 0; i < history->count; i++) {
		if (history->paths[i] == path)
			return true;
	}
	return false;
}

bool rivals_dangles(const struct lookup *lookup, const struct candidate *global,
		    const struct candidate *local)
{
	struct path_history *history = lookup->history;
	uint64_t path = hash_path(&lookup->quest->paths, global), *mark = NULL;

	for (size_t i = 0; i < HISTORY_LENGTH; i++)
		mark = history->refuted[i] == path ? &history->refuted[i] : mark;
	if (!local->fit)
		return mark;
	if (!candidates_agree(global, local)) {
		if (!mark)
			history->refuted[history->refutations++ % HISTORY_LENGTH] = path;
		return true;
	}
	/* A pointer to the lock itself agrees with any struct. */
	if (mark && local->member)
		*mark = 0;
	return mark && !local->member;
}

/* A pointer that has been set since the others cannot dangle unless they do too. */
static const struct candidate *find_newest(const struct lookup *lookup,
					   const struct candidate *candidates, size_t count)
{
	struct path_history *history = lookup->history, now = *history;
	size_t new_count = 0;

	for (now.count = 0; now.count < min_u64(count, HISTORY_LENGTH); now.count++) {
		uint64_t path = hash_path(&lookup->quest->paths, &candidates[now.count]);

		now.paths[now.count] = path;
		if (!is_in_history(history, path))
			now.newest = new_count++ ? 0 : path;
	}
	*history = now;
	for (size_t i = 0; i < now.count; i++) {
		if (now.paths[i] == now.newest)
			return &candidates[i];
	}
	return NULL;
}

const struct candidate *rivals_choose(const struct lookup *lookup,
				      const struct candidate *candidates, size_t count,
				      bool has_local)
{
	const struct candidate *chosen = find_newest(lookup, candidates, count);
	uint64_t least = UINT64_MAX;
	bool all_agree = true;

	if (count == 1)
		return candidates;
	for (size_t i = 0; i < count; i++) {
		uint64_t distance = distance_of_mention(lookup, &candidates[i]);

		all_agree &= candidates_agree(&candidates[0], &candidates[i]);
		if (distance < least) {
			least = distance;
			chosen = &candidates[i];
		}
	}
	return chosen || has_local || !all_agree ? chosen : candidates;
}
