/*
 * Two steps. The innermost frames and the memory tell the primitive, such as a condvar. Then the
 * frames of a runtime around those tell what it is for, such as the GIL.
 */
#include "locks/classify.h"

#include "base/memory.h"
#include "locks/glibc_layouts.h"
#include "locks/python_gil.h"
#include "locks/roles.h"

#include <linux/futex.h>

#define FRAME_LIMIT 32
#define OWN_LOCK_KINDS (LOCK_BIT(LOCK_MALLOC) | LOCK_BIT(LOCK_STDIO))
/* Their functions call the program back, which may jump to any other wait. */
#define CALLBACK_KINDS (OWN_LOCK_KINDS | LOCK_BIT(LOCK_ONCE))

/* From the one that makes the call, outward. */
struct callers {
	const struct role *roles[FRAME_LIMIT];
	size_t count;
};

/* What the run of glibc's frames at the top of the stack says. */
struct glibc_clues {
	size_t depth;
	unsigned kinds;    /* Of the innermost function that tells any. */
	bool is_own_lock;  /* One that glibc has for itself. */
	bool names_caller; /* A function further out than the waiting one is known. */
};

static bool is_glibc(const struct callers *callers, size_t index)
{
	const struct role *role = callers->roles[index], *first = callers->roles[0];

	if (first->home == HOME_GLIBC)
		return role->home == HOME_GLIBC;
	/* A static program's. */
	return first->part && !role->is_in_library &&
	       (role->part || role->glibc_kinds || strncmp(role->label, "__", 2) == 0);
}

static struct glibc_clues gather_clues(const struct callers *callers)
{
	struct glibc_clues clues = {.is_own_lock = callers->roles[0]->part == PART_OWN_LOCK};

	for (; clues.depth < callers->count && is_glibc(callers, clues.depth); clues.depth++) {
		const struct role *role = callers->roles[clues.depth];

		clues.kinds = clues.kinds ? clues.kinds : role->glibc_kinds;
		clues.names_caller |= clues.depth && role->is_named;
	}
	return clues;
}

static bool may_be_own_lock(const struct futex_wait *wait)
{
	return wait->form == FUTEX_FORM_PLAIN && wait->is_private && wait->value == 2;
}

static void identify_own_lock(const struct evidence *evidence, const struct glibc_clues *clues,
			      struct sighting *found)
{
	if (glibc_is_arena(evidence, found) || glibc_is_stream(evidence, found))
		return;
	if (clues->kinds & OWN_LOCK_KINDS)
		found->kind = kind_in(clues->kinds);
	else if (clues->names_caller)
		found->kind = LOCK_MUTEX;
}

/* The function says which kind it is. The layout adds the object and the holder, if it fits. */
static void identify_named(const struct evidence *evidence, const struct glibc_clues *clues,
			   struct sighting *found)
{
	static bool (*const layouts[LOCK_KIND_COUNT])(const struct evidence *,
						      struct sighting *) = {
		[LOCK_MUTEX] = glibc_is_mutex,     [LOCK_CONDVAR] = glibc_is_condvar,
		[LOCK_RWLOCK] = glibc_is_rwlock,   [LOCK_SEMAPHORE] = glibc_is_semaphore,
		[LOCK_BARRIER] = glibc_is_barrier, [LOCK_JOIN] = glibc_is_join,
	};

	if (clues->kinds == ON_PTHREADS) {
		/* The condvar's own inner lock is taken with no mutex function in between. */
		bool may_retake = evidence->wait.form == FUTEX_FORM_PLAIN &&
				  (clues->depth > 2 || evidence->wait.value != 2);

		if (!glibc_is_condvar(evidence, found) &&
		    !(may_retake && glibc_is_mutex(evidence, found)))
			found->kind = LOCK_CONDVAR;
		return;
	}
	found->kind = kind_in(clues->kinds);
	if (layouts[found->kind])
		layouts[found->kind](evidence, found);
}

static bool identify_by_pointers(const struct evidence *evidence, struct sighting *found)
{
	return glibc_is_join(evidence, found) || glibc_is_condvar(evidence, found) ||
	       (may_be_own_lock(&evidence->wait) &&
		(glibc_is_arena(evidence, found) || glibc_is_stream(evidence, found)));
}

/* Several exported functions end in a jump, and so leave no name on a stripped glibc's stack. */
static void identify_unnamed(const struct evidence *evidence, const struct callers *callers,
			     const struct glibc_clues *clues, struct sighting *found)
{
	const struct futex_wait *wait = &evidence->wait;

	if (identify_by_pointers(evidence, found) ||
	    (wait->form == FUTEX_FORM_BITSET && glibc_is_semaphore(evidence, found)))
		return;
	if (glibc_is_mutex(evidence, found)) {
		/* Some other function waits, such as setuid for a count of threads. */
		found->needs_holder = clues->names_caller;
		return;
	}

	bool is_in_progress = wait->value % 4 == 1;
	bool may_be_once = clues->kinds == LOCK_BIT(LOCK_ONCE) ||
			   (clues->depth == 1 && !callers->roles[0]->is_named);
	if (wait->form == FUTEX_FORM_PLAIN && wait->is_private && is_in_progress && may_be_once)
		found->kind = LOCK_ONCE;
}

/* A stripped static program, whose C library may be any. */
static void identify_stripped(const struct evidence *evidence, struct sighting *found)
{
	const struct futex_wait *wait = &evidence->wait;
	/* Rust's library and musl never name this clock. */
	bool is_glibc_style = wait->form == FUTEX_FORM_BITSET && wait->is_realtime;
	bool may_be_mutex = wait->has_timeout && wait->value == 2;

	if (identify_by_pointers(evidence, found) ||
	    (wait->form == FUTEX_FORM_PLAIN && glibc_is_barrier(evidence, found)))
		return;
	if (is_glibc_style && !may_be_mutex &&
	    (glibc_is_semaphore(evidence, found) || glibc_is_rwlock(evidence, found)))
		return;
	found->needs_holder = glibc_is_mutex(evidence, found);
}

/* Returns how many frames are glibc's. */
static size_t identify_primitive(const struct evidence *evidence, const struct callers *callers,
				 struct sighting *found)
{
	const struct role *first = callers->roles[0];
	const struct futex_wait *wait = &evidence->wait;
	struct glibc_clues clues = gather_clues(callers);

	if (wait->form == FUTEX_FORM_INHERITING) {
		*found = (struct sighting){
			.kind = LOCK_MUTEX,
			.holder = (pid_t)(evidence_int(evidence, wait->word) & FUTEX_TID_MASK)};
	} else if (wait->form > FUTEX_FORM_BITSET || first->part == PART_RAW_CALL) {
		return 0;
	} else if (!clues.depth) {
		if (!first->is_named && !first->is_in_library)
			identify_stripped(evidence, found);
	} else if (clues.is_own_lock) {
		identify_own_lock(evidence, &clues, found);
	} else if (clues.kinds & ~CALLBACK_KINDS) {
		identify_named(evidence, &clues, found);
	} else {
		identify_unnamed(evidence, callers, &clues, found);
	}
	return clues.depth;
}

static void change_kind(struct sighting *found, enum lock_kind kind)
{
	/* Whoever holds an inner mutex for a moment does not hold what is built on it. */
	if (kind != found->kind)
		*found = (struct sighting){.kind = kind, .object = found->object};
}

/* Goes outward from FIRST to the program's own code, and returns the index of that. */
static size_t apply_purposes(const struct callers *callers, size_t first, struct verdict *verdict)
{
	size_t index = first;
	unsigned state = verdict->lock.kind ? LOCK_BIT(verdict->lock.kind) : ON_BARE_FUTEX;

	for (; index < callers->count && callers->roles[index]->is_plumbing; index++)
		state = role_applied_to(callers->roles[index], state);

	/* Without symbols, only its memory tells a monitor from the other things that a JVM parks
	 * for. */
	const struct role *above = first < callers->count ? callers->roles[first] : NULL;
	if (above && above->home == HOME_JVM) {
		if (!above->is_named && state & ON_PTHREADS)
			state = ON_PARKING;
		verdict->may_be_monitor =
			above->is_named ? state == LOCK_BIT(LOCK_MONITOR) : state == ON_PARKING;
	}
	change_kind(&verdict->lock, kind_in(state));
	verdict->is_bare = state == ON_BARE_FUTEX;
	return index;
}

/* Generated code has no label, and a thread may have none but a library's frames. */
static const char *site_at(const struct callers *callers, size_t index)
{
	if (index < callers->count && *callers->roles[index]->label)
		return callers->roles[index]->label;
	while (index--) {
		const struct role *role = callers->roles[index];

		if (role->is_named && (role->home != HOME_GLIBC || role->glibc_kinds))
			return role->label;
	}
	return NULL;
}

/* If it is the runtime that waits, the first of the program's functions outside its library. */
static const char *interpreted_site(const struct stack *stack, const struct callers *callers,
				    size_t index)
{
	const struct role *native = callers->roles[min_u64(index, callers->count - 1)];
	const char *innermost = NULL;

	if (native->home == HOME_OTHER && *native->label)
		return NULL;
	for (size_t i = 0; i < stack->count; i++) {
		const struct frame *frame = stack->frames[i];

		if (!frame_is_interpreted(frame))
			continue;
		if (!is_language_library(frame))
			return frame->symbol;
		innermost = innermost ? innermost : frame->symbol;
	}
	return innermost;
}

static void list_callers(struct classifier *classifier, const struct stack *stack,
			 struct callers *callers)
{
	callers->count = 0;
	for (size_t i = 0; i < stack->count && callers->count < FRAME_LIMIT; i++) {
		const struct role *role = role_of(&classifier->roles, stack->frames[i]);

		if (!stack->frames[i]->inlined && role->home != HOME_VDSO)
			callers->roles[callers->count++] = role;
	}
}

static bool is_python(const struct callers *callers, size_t index)
{
	return index < callers->count && (callers->roles[index]->home == HOME_PYTHON ||
					  callers->roles[index]->purpose == LOCK_BIT(LOCK_GIL));
}

struct verdict classify(struct classifier *classifier, const struct evidence *evidence,
			const struct stack *stack)
{
	struct verdict verdict = {0};
	struct callers callers;

	list_callers(classifier, stack, &callers);
	if (!callers.count)
		return verdict;

	size_t index = identify_primitive(evidence, &callers, &verdict.lock);
	bool is_in_python = is_python(&callers, index);

	if (is_in_python)
		python_is_gil(evidence, &verdict.lock, &classifier->python_thread_index);
	index = apply_purposes(&callers, index, &verdict);
	verdict.may_be_pythons =
		is_in_python && verdict.lock.object &&
		(verdict.lock.kind == LOCK_SEMAPHORE || verdict.lock.kind == LOCK_CONDVAR);
	verdict.site = interpreted_site(stack, &callers, index);
	if (!verdict.site)
		verdict.site = site_at(&callers, index);
	if (verdict.is_bare && callers.roles[0]->part == PART_RAW_CALL && index < callers.count)
		verdict.raw_caller = callers.roles[index]->frame;
	return verdict;
}

void classifier_release(struct classifier *classifier)
{
	map_release(&classifier->roles, free);
}
