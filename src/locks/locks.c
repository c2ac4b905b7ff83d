#include "locks/locks.h"

#include "base/memory.h"
#include "locks/classify.h"
#include "locks/glibc_layouts.h"
#include "locks/holders.h"
#include "locks/inlined.h"
#include "locks/language_locks.h"
#include "locks/roles.h"
#include "locks/shared_owner.h"

struct waiting_thread {
	struct lock_finding finding;
	struct buffer name;
};

struct locks {
	struct unwinder *unwinder;
	struct variables *variables;
	struct classifier classifier;
	struct inlined_locks inlined;
	struct holders holders;
	struct shared_owners shared_owners;
	struct map threads;
};

struct locks *locks_new(struct unwinder *unwinder)
{
	struct locks *locks = xcalloc(1, sizeof *locks);

	locks->unwinder = unwinder;
	locks->variables = variables_new(unwinder);
	return locks;
}

static void free_thread(void *pointer)
{
	struct waiting_thread *thread = pointer;

	if (thread)
		buffer_release(&thread->name);
	free(thread);
}

void locks_free(struct locks *locks)
{
	map_release(&locks->threads, free_thread);
	holders_release(&locks->holders);
	inlined_locks_release(&locks->inlined);
	classifier_release(&locks->classifier);
	variables_free(locks->variables);
	free(locks);
}

void locks_prepare(struct locks *locks, const struct waiter_view *thread)
{
	variables_prepare(locks->variables, thread);
}

void locks_forget(struct locks *locks, pid_t tid)
{
	free_thread(map_remove(&locks->threads, (uint64_t)tid));
	holders_forget(&locks->holders, tid);
}

static struct waiting_thread *thread_for(struct locks *locks, pid_t tid)
{
	struct waiting_thread *thread = map_get(&locks->threads, (uint64_t)tid);

	if (!thread) {
		thread = xcalloc(1, sizeof *thread);
		map_put(&locks->threads, (uint64_t)tid, thread);
	}
	return thread;
}

static void settle_holder(struct locks *locks, const struct waiter_view *waiter,
			  const struct futex_wait *wait, const struct sighting *seen,
			  struct lock_finding *finding)
{
	struct lock_wait *lock = &finding->wait;
	bool is_join = seen->kind == LOCK_JOIN;
	bool is_shared = seen->holder > 0 && !wait->is_private && !is_join &&
			 shared_owner_find(&locks->shared_owners, waiter->tid, wait->word,
					   seen->holder, &lock->holder);

	if (!is_shared)
		lock->holder =
			holders_find(&locks->holders, waiter->tid, waiter->memory, seen->holder);
	if (lock->holder)
		return;
	if (seen->needs_holder)
		lock->kind = LOCK_UNKNOWN;
	else if (is_join) /* The thread has ended this very moment. */
		lock->holder = holders_untranslated(&locks->holders, waiter->tid, seen->holder);
	else if (seen->holder && !is_shared)
		finding->absent_holder =
			holders_untranslated(&locks->holders, waiter->tid, seen->holder);
}

static void add_variable(struct locks *locks, struct waiter_view waiter,
			 const struct futex_wait *wait, const struct verdict *verdict,
			 struct waiting_thread *thread)
{
	struct lock_wait *lock = &thread->finding.wait;

	waiter.holder = wait->is_private ? lock->holder : 0;

	struct variable variable = variables_name_lock(locks->variables, &waiter, lock->address);
	struct bytes name = {(const uint8_t *)variable.name, strlen(variable.name)};

	if (verdict->is_bare)
		lock->kind = kind_of_type(variable.type);
	if (!verdict->lock.object && lock->kind != LOCK_UNKNOWN)
		lock->address = variable.object;
	if (lock->kind == LOCK_GIL)
		bytes_remove_suffix(&name, ".cond");
	buffer_add(&thread->name, name.data, name.length);
	if (variable.origin == VARIABLE_MAPPING && lock->site) {
		buffer_add_text(&thread->name, LOCK_SITE_SEPARATOR);
		buffer_add_text(&thread->name, lock->site);
	}
}

static bool has_variable(const struct futex_wait *wait, enum lock_kind kind)
{
	return wait->form != FUTEX_FORM_SEVERAL && kind != LOCK_JOIN;
}

/* What the stack and the word's surroundings leave open. May give the lock its name. */
static void look_further(struct locks *locks, const struct waiter_view *waiter,
			 const struct evidence *evidence, struct verdict *verdict,
			 struct waiting_thread *thread)
{
	struct sighting *seen = &verdict->lock;

	if (verdict->raw_caller) {
		seen->kind = inlined_lock_kind(&locks->inlined, locks->unwinder, locks->variables,
					       waiter, verdict->raw_caller);
		verdict->is_bare = seen->kind == LOCK_UNKNOWN;
	} else if (verdict->may_be_monitor || verdict->may_be_pythons) {
		language_lock_find(locks->unwinder, waiter,
				   holders_own_id(&locks->holders, waiter->tid), evidence, verdict,
				   &thread->name);
	} else if (seen->kind == LOCK_STDIO && seen->object) {
		glibc_add_stream_name(evidence, seen->object, &thread->name);
	}
}

const struct lock_finding *locks_find(struct locks *locks, const struct waiter_view *waiter,
				      const struct futex_wait *wait, unsigned unnamed_kinds)
{
	struct evidence evidence = {*wait, waiter->memory, waiter->registers,
				    abi_word_size(waiter->registers->abi)};
	struct verdict verdict = classify(
		&locks->classifier, &evidence,
		unwinder_capture(locks->unwinder, waiter->tid, waiter->registers, waiter->memory));
	const struct sighting *seen = &verdict.lock;
	struct waiting_thread *thread = thread_for(locks, waiter->tid);
	struct lock_wait *lock = &thread->finding.wait;

	thread->name.length = 0;
	look_further(locks, waiter, &evidence, &verdict, thread);
	/* No other call that restart_syscall continues has that flag among its arguments by chance.
	 */
	if (wait->is_presumed && seen->kind == LOCK_UNKNOWN && !wait->is_private)
		return NULL;

	thread->finding = (struct lock_finding){
		.wait = {.kind = seen->kind,
			 .address = seen->object ? seen->object : wait->word,
			 .site = verdict.site},
	};
	settle_holder(locks, waiter, wait, seen, &thread->finding);
	if (!thread->name.length && has_variable(wait, lock->kind) &&
	    (verdict.is_bare || !(unnamed_kinds & LOCK_BIT(lock->kind))))
		add_variable(locks, *waiter, wait, &verdict, thread);
	if (thread->name.length)
		lock->name = buffer_string(&thread->name);
	return &thread->finding;
}
