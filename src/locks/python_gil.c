#include "locks/python_gil.h"

#include "locks/glibc_layouts.h"

#define CONDVAR_SIZE 48
#define THREAD_STATE_WORDS 40
#define COUNT_LIMIT (UINT64_C(1) << 40) /* Beyond any count, and below most pointers. */

/* What struct _gil_runtime_state has before its first condvar, since Python 3.7. */
enum gil_field {
	GIL_INTERVAL,
	GIL_LAST_HOLDER,
	GIL_LOCKED,
	GIL_SWITCH_COUNT,
	GIL_FIELD_COUNT,
};

static bool is_thread_word(const struct evidence *evidence, const uint8_t *state, size_t index)
{
	return glibc_thread_id(evidence, evidence_word_in(evidence, state, index));
}

/* Each version has the thread's pthread_t at another place. */
static pid_t thread_of_state(const struct evidence *evidence, remote_ptr address, size_t *index)
{
	uint8_t state[THREAD_STATE_WORDS * sizeof(uint64_t)];

	if (!evidence_read(evidence, address, state,
			   (size_t)THREAD_STATE_WORDS * evidence->word_size))
		return 0;
	for (size_t tried = 0; tried < THREAD_STATE_WORDS; tried++) {
		size_t next = (*index + tried) % THREAD_STATE_WORDS;

		if (is_thread_word(evidence, state, next)) {
			*index = next;
			return glibc_thread_id(evidence, evidence_word_in(evidence, state, next));
		}
	}
	return 0;
}

static uint64_t pair_size(const struct evidence *evidence)
{
	return CONDVAR_SIZE + (evidence->word_size == 8 ? 40 : 24);
}

/* A condvar, with no more woken than came, and a mutex of the default kind. */
static bool is_pair_at(const struct evidence *evidence, remote_ptr condvar)
{
	struct {
		uint64_t arrivals, woken, rest[4];
		uint32_t lock, depth, owner, users_and_kind[2];
	} pair;

	return evidence_read(evidence, condvar, &pair, sizeof pair) &&
	       pair.woken <= pair.arrivals && pair.arrivals < COUNT_LIMIT && pair.lock <= 2 &&
	       !pair.depth && !(uint8_t)pair.users_and_kind[evidence->word_size == 8];
}

static bool is_gil_at(const struct evidence *evidence, remote_ptr condvar, struct sighting *found,
		      size_t *thread_index)
{
	size_t size = (size_t)GIL_FIELD_COUNT * evidence->word_size;
	uint8_t fields[GIL_FIELD_COUNT * sizeof(uint64_t)];

	if (!evidence_read(evidence, condvar - size, fields, size))
		return false;

	uint64_t microseconds = evidence_word_in(evidence, fields, GIL_INTERVAL);
	remote_ptr state = evidence_word_in(evidence, fields, GIL_LAST_HOLDER);
	uint64_t locked = evidence_word_in(evidence, fields, GIL_LOCKED);

	if (!microseconds || microseconds > UINT32_MAX || locked > 1 || state <= UINT16_MAX ||
	    state % evidence->word_size ||
	    evidence_word_in(evidence, fields, GIL_SWITCH_COUNT) - 1 >= COUNT_LIMIT ||
	    !is_pair_at(evidence, condvar) || !is_pair_at(evidence, condvar + pair_size(evidence)))
		return false;
	*found = (struct sighting){
		.kind = LOCK_GIL,
		.object = condvar,
		.holder = locked ? thread_of_state(evidence, state, thread_index) : 0,
	};
	return true;
}

bool python_is_gil(const struct evidence *evidence, struct sighting *found, size_t *thread_index)
{
	remote_ptr condvar = found->object - (found->kind == LOCK_MUTEX ? CONDVAR_SIZE : 0);

	return (found->kind == LOCK_MUTEX || found->kind == LOCK_CONDVAR) && found->object &&
	       (is_gil_at(evidence, condvar, found, thread_index) ||
		is_gil_at(evidence, condvar - pair_size(evidence), found, thread_index));
}
