#include "base/diagnostics.h"
#include "cli/feature.h"
#include "report/summary/summary.h"

static void set_locks(struct settings *settings, const struct given *given)
{
	struct named_bits kinds[LOCK_KIND_COUNT + 2] = {
		[LOCK_KIND_COUNT] = {"all", ALL_LOCK_KINDS}};

	for (enum lock_kind kind = 0; kind < LOCK_KIND_COUNT; kind++)
		kinds[kind] = (struct named_bits){lock_kind_name(kind), LOCK_BIT(kind)};
	settings->format.locks = true;
	settings->selection.hidden_locks =
		given->value
			? ~named_bits_parse(kinds, given->value, "kind of lock") & ALL_LOCK_KINDS
			: 0;
}

/* clang-format off */
static const struct option_entry options[] = {
	HEADING("Locks"),
	{0, "locks", "KINDS", DOES(set_locks), OUR_OWN | VALUE_OPTIONAL, NULL,
	 "say what each futex wait is for; with -c, rank the locks\n"
	 "mutex, condvar, rwlock, semaphore, barrier, join, once,\n"
	 "malloc, stdio, gil, monitor, unknown; ! negates"},
	{0},
};
/* clang-format on */

static bool selects_futex(const struct syscall_set *calls)
{

	for (enum abi abi = 0; abi < ABI_COUNT; abi++) {
		for (unsigned row = 0; row < SYSCALL_NUMBER_LIMIT; row++) {
			if (syscall_has(syscall_by_row(abi, row), CALL_FUTEX) &&
			    syscall_set_has(calls, abi, row))
				return true;
		}
	}
	return false;
}

static void resolve(struct settings *settings)
{
	if (!settings->format.locks)
		return;
	settings->run.finds_locks = true;
	settings->run.uses_debuginfod = settings->unwind.debuginfod;
	settings->run.tracer.follow_forks |= !settings->replay;
	if (!settings->calls_given) {
		syscall_set_fill(&settings->selection.calls, false);
		syscall_set_add_having(&settings->selection.calls, CALL_FUTEX);
		syscall_set_add_having(&settings->selection.calls, CALL_CONTINUES);
		settings->selection.restarts_need_lock = true;
	} else if (!selects_futex(&settings->selection.calls)) {
		say("--locks has no effect unless -e trace selects futex");
	}
}

static void fit_recording(struct settings *settings, const struct recording_settings *run)
{
	unsigned *hidden = &settings->selection.hidden_locks;

	if (settings->format.locks && !run->has_locks) {
		say("%s: there are no locks: it was recorded without --locks", settings->replay);
		*hidden = 0;
	} else if (*hidden && run->omitted_locks & ~*hidden) {
		say("%s: waits that --locks= left out were not recorded", settings->replay);
	}
}

static void add_reports(struct settings *settings, struct dispatcher *sinks, struct output *output)
{
	if (settings->format.locks && settings->summary_mode != SUMMARY_NONE)
		dispatcher_add(sinks, lock_ranking_new(&settings->summary, output));
}

const struct feature locks_feature = {.options = options,
				      .resolve = resolve,
				      .fit_recording = fit_recording,
				      .add_reports = add_reports};
